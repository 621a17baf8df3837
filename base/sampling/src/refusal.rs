//! Why a GPU can't be sampled. Each prints as the cause and the remedy.

use std::{fmt, io};

use rocscope_abi::sdk::*;

use crate::{Method, Offer, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SamplingRefusal {
    DriverLacksIt,
    /// With the version of its sampling, and the least that is safe.
    OldDriver([u16; 2], [u16; 2]),
    OldRuntime(Method),
    /// See [`RuntimeSupport::Rocm6`](crate::RuntimeSupport::Rocm6).
    RuntimeOverruns,
    UnsupportedGpu,
    UnsupportedMethod(Method),
    /// With what the GPU would take.
    Interval(Offer),
    Debugger,
    /// Another session of this method has another interval.
    InUse(Method),
    /// With the `errno`.
    Failure(i32),
}

impl SamplingRefusal {
    pub fn status(self) -> rocprofiler_status_t {
        match self {
            Self::DriverLacksIt | Self::OldDriver(..) => {
                ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_KERNEL
            }
            Self::Interval(_) => ROCPROFILER_STATUS_ERROR_INVALID_ARGUMENT,
            Self::Failure(_) => ROCPROFILER_STATUS_ERROR,
            _ => ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE,
        }
    }

    /// Whether it lies in the kind of GPU, so that the machine's other GPUs may still be sampled.
    pub fn is_of_the_model(self) -> bool {
        matches!(self, Self::UnsupportedGpu | Self::UnsupportedMethod(_))
    }
}

impl fmt::Display for SamplingRefusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::DriverLacksIt => out.write_str(
                "the kernel's driver has no PC sampling, as is so in mainline Linux; \
                 install AMD's own driver, amdgpu-dkms",
            ),
            Self::OldDriver([major, minor], [needed_major, needed_minor]) => write!(
                out,
                "the driver's PC sampling is version {major}.{minor}, and before \
                 {needed_major}.{needed_minor} this can hang the GPU; update amdgpu-dkms"
            ),
            Self::OldRuntime(Method::HostTrap) => {
                out.write_str("the program's ROCr has no PC sampling; use ROCm 6.3 or later")
            }
            Self::OldRuntime(Method::Stochastic) => out.write_str(
                "the program's ROCr is too old for stochastic sampling; \
                 use ROCm 7 or later, or --pc-sampling-method host_trap",
            ),
            Self::RuntimeOverruns => out.write_str(
                "ROCm 6 would overwrite GPU memory, unless sampling is set up before HSA starts and \
                 HSA_DISABLE_FRAGMENT_ALLOCATOR is unset; see to both, or use ROCm 7",
            ),
            Self::UnsupportedGpu => out.write_str(
                "this model has no PC sampling; gfx90a, gfx942, gfx950, gfx1200 and gfx1201 have",
            ),
            Self::UnsupportedMethod(method) => write!(
                out,
                "this model has no {method} sampling; `rocprofv3-avail info --pc-sampling` lists what it has"
            ),
            Self::Interval(offer) => {
                let Offer { method, unit, .. } = offer;
                write!(
                    out,
                    "{method} sampling takes --pc-sampling-unit {unit}, and an interval "
                )?;
                if offer.only_powers_of_two {
                    out.write_str("that is a power of two ")?;
                }
                match offer.most {
                    u64::MAX => write!(out, "of at least {}", offer.least)?,
                    most => write!(out, "from {} to {most}", offer.least)?,
                }
                match unit {
                    Unit::Microseconds => out.write_str(", in microseconds"),
                    Unit::Cycles | Unit::Instructions => Ok(()),
                }
            }
            Self::Debugger => {
                out.write_str("the driver doesn't sample under a GPU debugger; run without it")
            }
            Self::InUse(method) => write!(
                out,
                "another process samples it by {method} with another interval; wait for that, or use \
                 its interval, which `rocprofv3-avail info --pc-sampling` shows"
            ),
            Self::Failure(errno) => {
                write!(out, "/dev/kfd: {}", io::Error::from_raw_os_error(errno))
            }
        }
    }
}
