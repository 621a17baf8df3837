//! The driver's ioctl for PC sampling. Its sessions belong to the process, and not to an open file.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use rocscope_abi::sdk::rocprofiler_agent_v0_t;

use crate::SamplingRefusal::{self, *};
use crate::{Choice, Method, Offer, Unit};

const QUERY: u32 = 0;
const CREATE: u32 = 1;
const DESTROY: u32 = 2;
const START: u32 = 3;
const STOP: u32 = 4;
/// A query's flag, without which it lists only what is in use, if anything is.
const EVERYTHING: u32 = 1;
const POWERS_OF_TWO: u64 = 1;
/// More than any GPU has.
const MAX_OFFERS: usize = 16;

#[repr(C)]
#[derive(Default)]
struct Request {
    infos: u64,
    count: u32,
    operation: u32,
    gpu_id: u32,
    session: u32,
    flags: u32,
    version: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Info {
    /// 0 unless it is in use.
    interval: u64,
    least: u64,
    most: u64,
    flags: u64,
    /// One more than its place in [`Method::ALL`].
    method: u32,
    /// Its place in [`Unit::ALL`].
    unit: u32,
}

impl Info {
    fn of(choice: Choice) -> Self {
        let method = Method::ALL.iter().position(|it| it.1 == choice.method);
        let unit = Unit::ALL.iter().position(|it| it.1 == choice.unit);
        Self {
            interval: choice.interval,
            method: method.map_or(0, |place| place as u32 + 1),
            unit: unit.unwrap_or(0) as u32,
            ..Self::default()
        }
    }

    fn offer(&self) -> Option<Offer> {
        let in_use = Some(self.interval).filter(|&it| it != 0);
        Some(Offer {
            method: Method::ALL.get(self.method.checked_sub(1)? as usize)?.1,
            unit: Unit::ALL.get(self.unit as usize)?.1,
            least: in_use.unwrap_or(self.least),
            most: in_use.unwrap_or(self.most),
            only_powers_of_two: self.flags & POWERS_OF_TWO != 0,
        })
    }
}

/// The error is an `errno`.
#[expect(unsafe_code)]
fn call(mut request: Request, infos: &mut [Info]) -> Result<Request, i32> {
    const PC_SAMPLE: libc::Ioctl = libc::_IOWR::<Request>(b'K' as u32, 0x85);
    let errno = |error: io::Error| error.raw_os_error().unwrap_or(libc::EIO);
    let driver = File::options().read(true).write(true).open("/dev/kfd");
    let driver = driver.map_err(errno)?;
    (request.infos, request.count) = (infos.as_mut_ptr() as u64, infos.len() as u32);
    // SAFETY: the request has the size in its number, and points to as many infos as it says.
    while unsafe { libc::ioctl(driver.as_raw_fd(), PC_SAMPLE, &raw mut request) } != 0 {
        match errno(io::Error::last_os_error()) {
            libc::EINTR => {}
            errno => return Err(errno),
        }
    }
    Ok(request)
}

/// A GPU, as far as sampling needs to know it.
#[derive(Clone, Copy, Debug)]
pub struct SamplingGpu {
    /// The driver's.
    pub id: u32,
    /// Such as 90402 for gfx942.
    pub target: u32,
}

impl SamplingGpu {
    pub fn of(agent: &rocprofiler_agent_v0_t) -> Self {
        Self {
            id: agent.gpu_id as u32,
            target: agent.gfx_target_version,
        }
    }

    fn request(self, operation: u32) -> Request {
        Request {
            operation,
            gpu_id: self.id,
            ..Request::default()
        }
    }

    /// Drivers have offered each of these before it was safe.
    fn check_version(self, method: Method, version: [u16; 2]) -> Result<(), SamplingRefusal> {
        let least = match (self.target, method) {
            (90010, Method::HostTrap) => [0, 1],
            (90400..90500, Method::HostTrap) => [0, 3],
            (90400..90500, Method::Stochastic) => [1, 3],
            (90500..90600, Method::HostTrap) => [1, 2],
            (90500..90600, Method::Stochastic) => [1, 4],
            (120000 | 120001, Method::HostTrap) => [1, 5],
            (_, Method::HostTrap) => return Err(UnsupportedGpu),
            _ => return Err(UnsupportedMethod(method)),
        };
        (version >= least)
            .then_some(())
            .ok_or(OldDriver(version, least))
    }

    fn query(self, flags: u32) -> Result<([u16; 2], Vec<Offer>), SamplingRefusal> {
        if self.id == 0 {
            return Err(UnsupportedGpu);
        }
        let mut infos = [Info::default(); MAX_OFFERS];
        let request = Request {
            flags,
            ..self.request(QUERY)
        };
        let answer = call(request, &mut infos).map_err(|errno| match errno {
            // Linux has given both for a request that it doesn't know.
            libc::ENOTTY | libc::EINVAL => DriverLacksIt,
            libc::EOPNOTSUPP => UnsupportedGpu,
            libc::EBUSY => Debugger,
            _ => Failure(errno),
        })?;
        let listed = infos.iter().take(answer.count as usize);
        let version = [(answer.version >> 16) as u16, answer.version as u16];
        Ok((version, listed.filter_map(Info::offer).collect()))
    }

    /// What can safely be chosen now: while any process has a session, only the same.
    pub fn offers(self) -> Result<Vec<Offer>, SamplingRefusal> {
        let (version, mut offers) = self.query(0)?;
        let check = |offer: &Offer| self.check_version(offer.method, version);
        let first = offers.first().map_or(Err(UnsupportedGpu), check);
        offers.retain(|offer| check(offer).is_ok());
        match offers.is_empty() {
            true => first.map(|()| offers),
            false => Ok(offers),
        }
    }

    /// Whether [`Self::open`] would succeed.
    pub fn check(self, choice: Choice) -> Result<(), SamplingRefusal> {
        let method = choice.method;
        let allowed = |offers: &[Offer]| match offers.iter().find(|it| it.method == method) {
            Some(&first) if !offers.iter().any(|it| it.allows(choice)) => Err(first),
            found => Ok(found.is_some()),
        };
        let (version, all) = self.query(EVERYTHING)?;
        self.check_version(method, version)?;
        if !allowed(&all).map_err(Interval)? {
            return Err(UnsupportedMethod(method));
        }
        allowed(&self.query(0)?.1).map_err(|_| InUse(method))?;
        Ok(())
    }

    pub fn open(self, choice: Choice) -> Result<DriverSession, SamplingRefusal> {
        self.check(choice)?;
        match call(self.request(CREATE), &mut [Info::of(choice)]) {
            Ok(answer) => Ok(DriverSession {
                gpu: self,
                id: answer.session,
                is_running: false,
            }),
            Err(libc::EEXIST) => Err(InUse(choice.method)),
            Err(libc::EBUSY) => Err(Debugger),
            Err(errno) => Err(Failure(errno)),
        }
    }
}

/// The right to sample one GPU in one way.
pub struct DriverSession {
    gpu: SamplingGpu,
    id: u32,
    is_running: bool,
}

impl DriverSession {
    pub fn id(&self) -> u32 {
        self.id
    }

    pub fn is_running(&self) -> bool {
        self.is_running
    }

    fn order(&self, operation: u32) -> Result<(), SamplingRefusal> {
        let request = Request {
            session: self.id,
            ..self.gpu.request(operation)
        };
        call(request, &mut []).map(drop).map_err(Failure)
    }

    pub fn switch(&mut self, on: bool) -> Result<(), SamplingRefusal> {
        if on != self.is_running {
            self.order(if on { START } else { STOP })?;
            self.is_running = on;
        }
        Ok(())
    }
}

impl Drop for DriverSession {
    fn drop(&mut self) {
        // If either fails, the driver does it when the process ends.
        let _ = self.switch(false).and_then(|()| self.order(DESTROY));
    }
}
