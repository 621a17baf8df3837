//! The names under which processors are sold, which the topology doesn't hold.

use rocscope_lean::library::{self, Library};
use rocscope_lean::text::Path;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::{fs, ptr};

type Symbol = ptr::NonNull<c_void>;

#[derive(Default)]
pub struct Product {
    pub name: String,
    pub family: u32,
}

/// The processor whose first core has this APIC id.
pub fn cpu(apic_id: u32) -> Product {
    fn field<'a>(processor: &'a str, name: &str) -> Option<&'a str> {
        let mut fields = processor.lines().filter_map(|line| line.split_once(':'));
        fields.find_map(|(key, value)| (key.trim() == name).then(|| value.trim()))
    }

    let number = |processor, name| field(processor, name)?.parse::<u32>().ok();
    let all = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let mut processors = all.split("\n\n");
    // The first stands in where a container shows only some of the cores.
    let processor = processors
        .find(|one| number(one, "apicid") == Some(apic_id))
        .unwrap_or(&all);
    Product {
        name: field(processor, "model name")
            .unwrap_or_default()
            .to_owned(),
        family: number(processor, "cpu family").unwrap_or(0),
    }
}

pub fn gpu(render_minor: u32) -> Product {
    ask_libdrm(render_minor).unwrap_or_else(|| Product {
        name: "unknown".to_owned(),
        family: 0,
    })
}

/// Prefers the libdrm that the program uses, and loads the system's only if there is none.
fn libdrm(name: &CStr) -> Option<Symbol> {
    let library = Library::defining(name).or_else(|| {
        let system = Library::open(&Path::of(&[b"libdrm_amdgpu.so.1"]), libc::RTLD_LOCAL);
        library::last_error();
        system
    });
    library?.address(name)
}

fn ask_libdrm(render_minor: u32) -> Option<Product> {
    type Device = *mut c_void;
    /// `amdgpu_gpu_info`, with room to spare. The family is its fourth word.
    type Info = [u64; 256];

    macro_rules! function {
        ($name:literal $($signature:tt)+) => {
            transmute::<Symbol, unsafe extern "C" fn $($signature)+>(libdrm($name)?)
        };
    }

    // SAFETY: the signatures are libdrm's, and the device is used only while it is open.
    unsafe {
        let open = function!(c"drmOpenRender" (c_int) -> c_int);
        let close = function!(c"drmClose" (c_int) -> c_int);
        let initialize = function!(c"amdgpu_device_initialize" (c_int, &mut u32, &mut u32, &mut Device) -> c_int);
        let deinitialize = function!(c"amdgpu_device_deinitialize" (Device) -> c_int);
        let marketing_name = function!(c"amdgpu_get_marketing_name" (Device) -> *const c_char);
        let query = function!(c"amdgpu_query_gpu_info" (Device, &mut Info) -> c_int);

        let file = Some(open(render_minor as c_int)).filter(|&file| file >= 0)?;
        let mut device = ptr::null_mut();
        let product = (initialize(file, &mut 0, &mut 0, &mut device) == 0).then(|| {
            let mut info = [0; _];
            query(device, &mut info);
            let name = marketing_name(device);
            let name = if name.is_null() {
                c"unknown"
            } else {
                CStr::from_ptr(name)
            };
            let product = Product {
                name: name.to_string_lossy().into_owned(),
                family: (info[1] >> 32) as u32,
            };
            deinitialize(device);
            product
        });
        close(file);
        product
    }
}
