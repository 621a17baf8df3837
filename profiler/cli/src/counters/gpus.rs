//! The GPUs that a program would see.
//!
//! A copy of this command asks the SDK for them, since only a new process can be put on the virtual GPU.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr, c_void};
use std::io::stdout;
use std::os::unix::ffi::OsStrExt;
use std::process::{ExitStatus, Stdio};
use std::rc::Rc;

use anyhow::{Context, Error, Result, ensure};
use rocscope_abi::interpose::TOOLS_VARIABLE;
use rocscope_abi::sdk::*;
use rocscope_metrics::{Catalog, Definitions, Hardware};
use rocscope_session::SESSION_VARIABLE;
use serde::de::DeserializeOwned;

use crate::launch::Launcher;
use crate::options::Settings;
use crate::{print_to, status};

/// The architecture, the listing and the properties.
type Described = (String, String, BTreeMap<String, u64>);

pub struct Gpu {
    pub hardware: Hardware,
    /// As `rocprofv3-avail` describes it.
    pub listing: String,
    /// `None` if there are no definitions for it.
    pub catalog: Option<Rc<Catalog>>,
}

pub struct Machine {
    pub gpus: Vec<Gpu>,
}

impl Machine {
    pub fn examine(settings: &Settings) -> Result<Self> {
        let mut definitions = Definitions::from_environment().map_err(Error::msg)?;
        if let Some((origin, yaml)) = settings.extra_definitions()? {
            definitions = definitions.with(&yaml, &origin).map_err(Error::msg)?;
        }
        let mut gpus: Vec<Gpu> = Vec::new();
        for (architecture, listing, properties) in ask(settings)? {
            let hardware = Hardware {
                architecture,
                properties,
            };
            let catalog = match gpus
                .iter()
                .find(|it| it.hardware.geometry() == hardware.geometry())
            {
                Some(alike) => alike.catalog.clone(),
                None => Catalog::load(&definitions, &hardware)
                    .map_err(Error::msg)?
                    .map(Rc::new),
            };
            gpus.push(Gpu {
                hardware,
                listing,
                catalog,
            });
        }
        let first = gpus
            .first()
            .context("hardware counters need an AMD GPU, and there is none")?;
        ensure!(
            gpus.iter().any(|gpu| gpu.catalog.is_some()),
            "there are no definitions of hardware counters for {}; -E or ROCPROFILER_METRICS_PATH can give them",
            first.hardware.architecture
        );
        Ok(Self { gpus })
    }

    /// The GPUs that have counters, with their numbers.
    pub fn counting(&self) -> impl Iterator<Item = (usize, &Catalog)> {
        let numbered = self.gpus.iter().enumerate();
        numbered.filter_map(|(index, gpu)| Some((index, gpu.catalog.as_deref()?)))
    }
}

pub fn hardware(settings: &Settings) -> Result<Vec<Hardware>> {
    let described = ask(settings)?.into_iter();
    Ok(described
        .map(|(architecture, _, properties)| Hardware {
            architecture,
            properties,
        })
        .collect())
}

fn ask(settings: &Settings) -> Result<Vec<Described>> {
    ask_copy(settings, &["--describe-gpus".into()])
}

/// What a copy of this command prints, as JSON, when it has the program's libraries and these arguments.
pub fn ask_copy<T: DeserializeOwned>(settings: &Settings, arguments: &[String]) -> Result<T> {
    let mut program = vec![std::env::current_exe()?.into()];
    program.extend(arguments.iter().map(Into::into));
    let output = (Launcher::new(settings, &program)?
        .on_our_libraries(settings)?
        .into_command())
    .env_remove(OsStr::from_bytes(TOOLS_VARIABLE.to_bytes()))
    .env_remove(OsStr::from_bytes(SESSION_VARIABLE.to_bytes()))
    .stderr(Stdio::inherit())
    .output()?;
    serde_json::from_slice(&output.stdout)
        .with_context(|| format!("cannot list the GPUs ({})", output.status))
}

/// What the copy does.
pub fn describe() -> Result<ExitStatus> {
    let mut gpus: Vec<Described> = Vec::new();
    for_each_gpu(&mut |agent, architecture, names| {
        let listing = super::listing::properties(agent, &architecture, names);
        let it = Hardware::of(agent, architecture);
        gpus.push((it.architecture, listing, it.properties));
    })?;
    print_to(stdout(), serde_json::to_vec(&gpus)?);
    Ok(status(true))
}

/// Takes a GPU, its architecture, and its vendor, product and model.
type GpuVisitor<'a> = &'a mut dyn FnMut(&rocprofiler_agent_v0_t, String, [String; 3]);

/// For the copy.
#[expect(unsafe_code, reason = "it calls the preloaded SDK")]
pub fn for_each_gpu(mut visit: GpuVisitor) -> Result<()> {
    type Query = unsafe extern "C-unwind" fn(
        rocprofiler_agent_version_t,
        rocprofiler_query_available_agents_cb_t,
        usize,
        *mut GpuVisitor,
    ) -> rocprofiler_status_t;
    unsafe extern "C-unwind" fn visit_all(
        _: rocprofiler_agent_version_t,
        agents: *mut *const c_void,
        count: usize,
        visit: *mut c_void,
    ) -> rocprofiler_status_t {
        // SAFETY: the SDK gives that many agents, whose texts are never null, and the visitor from below.
        unsafe {
            let agents =
                (0..count).map(|at| &*agents.add(at).read().cast::<rocprofiler_agent_v0_t>());
            let text = |text| CStr::from_ptr(text).to_string_lossy().into_owned();
            for agent in agents.filter(|it| it.r#type == ROCPROFILER_AGENT_TYPE_GPU) {
                let names = [agent.vendor_name, agent.product_name, agent.model_name];
                (*visit.cast::<GpuVisitor>())(agent, text(agent.name), names.map(text));
            }
        }
        ROCPROFILER_STATUS_SUCCESS
    }

    // SAFETY: the symbol has this type, and the callback gets its visitor.
    unsafe {
        let symbol = libc::dlsym(
            libc::RTLD_DEFAULT,
            c"rocprofiler_query_available_agents".as_ptr(),
        );
        let query = std::mem::transmute::<*mut c_void, Option<Query>>(symbol)
            .context("the SDK is not loaded")?;
        query(
            ROCPROFILER_AGENT_INFO_VERSION_0,
            Some(visit_all),
            size_of::<rocprofiler_agent_v0_t>(),
            &mut visit,
        );
    }
    Ok(())
}
