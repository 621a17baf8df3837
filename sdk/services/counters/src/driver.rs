//! The kernel driver's part: its lock on a GPU's counters, and the settings that spoil them.

use crate::catalogs::{self, Kind};
use rocscope_abi::sdk::rocprofiler_agent_id_t;
use rocscope_sync::warn_once;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;

const LOCK: u32 = 0;
const VERSION: u32 = 2;
const THROUGHPUT_LIMIT: u32 = 3;

/// The profiler's request, and the word at which its operands begin: in Linux, and in AMD's own driver.
const REQUESTS: [(libc::Ioctl, usize); 2] = [
    (libc::_IOWR::<[u32; 4]>(b'K' as u32, 0x28), 1),
    (libc::_IOWR::<[u32; 10]>(b'K' as u32, 0x86), 2),
];

fn ask(operation: u32, operands: &[u32]) -> io::Result<()> {
    let driver = File::options().read(true).write(true).open("/dev/kfd")?;
    let call = |(request, first): (libc::Ioctl, usize), operation, operands: &[u32]| {
        let mut words = [operation, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        (words.iter_mut().skip(first).zip(operands)).for_each(|(word, &it)| *word = it);
        // SAFETY: the words are as many as either request says.
        match unsafe { libc::ioctl(driver.as_raw_fd(), request, words.as_mut_ptr()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    };
    let known = REQUESTS
        .into_iter()
        .find(|&it| call(it, VERSION, &[]).is_ok());
    call(
        known.ok_or(io::ErrorKind::Unsupported)?,
        operation,
        operands,
    )
}

/// While it is held, the driver has every process's queues count, and lifts a limit on the GPU's
/// throughput that hides some counters.
pub struct DriverLock {
    gpu_id: u32,
    process: u32,
    is_locked: bool,
    is_unlimited: bool,
}

impl DriverLock {
    /// Says why if it can't be had. Counting goes on without it.
    pub fn take(agent: rocprofiler_agent_id_t) -> Option<Self> {
        let gpu_id = catalogs::find_gpu(agent).ok()?.0.gpu_id as u32;
        let locked = ask(LOCK, &[gpu_id, 1, 1]).inspect_err(warn_of_refusal);
        Some(Self {
            gpu_id,
            process: std::process::id(),
            is_locked: locked.is_ok(),
            // This needs no privilege. It fails on the many GPUs that have no such limit.
            is_unlimited: ask(THROUGHPUT_LIMIT, &[gpu_id, 0]).is_ok(),
        })
    }
}

fn warn_of_refusal(error: &io::Error) {
    match error.raw_os_error() {
        Some(libc::EALREADY) => {}
        Some(libc::EBUSY) => {
            warn_once!("another process is using the GPU's counters, so their values may be wrong")
        }
        Some(libc::EPERM) => {
            warn_once!("without CAP_PERFMON, device counters may miss the work of other processes")
        }
        _ => warn_once!(
            "the driver can't lock the GPU's counters ({error}), so they may miss the work of other processes"
        ),
    }
}

impl Drop for DriverLock {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            return;
        }
        if self.is_unlimited {
            let _ = ask(THROUGHPUT_LIMIT, &[self.gpu_id, 1]);
        }
        if self.is_locked {
            let _ = ask(LOCK, &[self.gpu_id, 0, 0]);
        }
    }
}

/// Call it when a GPU is about to count.
pub fn warn_of_known_faults(agent: rocprofiler_agent_id_t) {
    const FIRMWARE_BITS: u32 = 0x3ff;
    let Ok((agent, hardware)) = catalogs::find_gpu(agent) else {
        return;
    };
    let (name, firmware) = (&hardware.architecture, agent.fw_version & FIRMWARE_BITS);
    if ["gfx940", "gfx941", "gfx942"].contains(&name.as_str()) && firmware < 186 {
        warn_once!(
            "AMD says that counting can reset a {name} with firmware before 186; this has {firmware}"
        );
    }
    let l2_instances = || {
        Some(
            Kind::of(&hardware)
                .ok()?
                .catalog
                .find("GL2C_HIT")?
                .shape
                .instances(),
        )
    };
    if name == "gfx1151" && l2_instances() == Some(4) {
        warn_once!(
            "this aqlprofile reads 4 of a gfx1151's 8 GL2C instances, so their sums are too low"
        );
    }
    if name.starts_with("gfx11") || name.starts_with("gfx12") {
        let minor = agent.drm_render_minor;
        let path =
            format!("/sys/class/drm/renderD{minor}/device/power_dpm_force_performance_level");
        if fs::read_to_string(&path).is_ok_and(|level| level.trim() == "auto") {
            warn_once!(
                "many counters of a {name} read 0 until profile_standard is written to {path}"
            );
        }
    }
}
