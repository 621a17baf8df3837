//! The ioctl for PC sampling, which only AMD's own builds of the driver have.

use std::collections::BTreeMap;

use libc::{EALREADY, EBUSY, EEXIST, EINVAL, ENOSPC, ENOTTY, EOPNOTSUPP};

use super::Device;
use super::arguments::{PcSampling, SamplingInfo};
use crate::clock::{self, NS_PER_TICK};
use crate::gpu::SampleTimer;
use crate::models::Model;
use crate::{Errno, lock};

const QUERY: u32 = 0;
const CREATE: u32 = 1;
const DESTROY: u32 = 2;
const START: u32 = 3;
const STOP: u32 = 4;
/// A query's flag: list all that the GPU can do, and not only what is in use.
const EVERYTHING: u32 = 1;

const HOST_TRAP: SamplingInfo = SamplingInfo {
    interval: 0,
    least: 1,
    most: u64::MAX,
    powers_of_two: 0,
    method: 1,
    unit: 0,
};
const STOCHASTIC: SamplingInfo = SamplingInfo {
    interval: 0,
    least: 256,
    most: 1 << 31,
    powers_of_two: 1,
    method: 2,
    unit: 1,
};

/// By their ids.
#[derive(Default)]
pub struct SamplingSessions(BTreeMap<u32, SamplingSession>);

struct SamplingSession {
    gpu: u32,
    info: SamplingInfo,
    is_started: bool,
}

fn offers(model: &Model) -> &'static [SamplingInfo] {
    match model.architecture {
        "gfx90a" => &[HOST_TRAP],
        "gfx942" => &[HOST_TRAP, STOCHASTIC],
        _ => &[],
    }
}

impl Device {
    pub(super) fn sample(
        &self,
        request: &mut PcSampling,
        infos: &mut [SamplingInfo],
    ) -> Result<(), Errno> {
        let version = self.settings.sampling_version.ok_or(ENOTTY)?;
        let gpu = self.gpu_with_id(request.gpu_id)?;
        let (sessions, model) = (
            &mut lock(&self.sampling).0,
            self.settings.gpus[gpu as usize],
        );
        let in_use = sessions.values().find(|it| it.gpu == gpu).map(|it| it.info);
        match request.operation {
            QUERY => {
                request.version = version;
                let listed = match &in_use {
                    _ if offers(model).is_empty() => return Err(EOPNOTSUPP),
                    Some(info) if request.flags != EVERYTHING => std::slice::from_ref(info),
                    _ => offers(model),
                };
                request.count = listed.len() as u32;
                if !infos.is_empty() {
                    let room = infos.get_mut(..listed.len()).ok_or(ENOSPC)?;
                    room.copy_from_slice(listed);
                }
            }
            CREATE => {
                let &mut [info] = infos else {
                    return Err(EINVAL);
                };
                check(info, model)?;
                if in_use.is_some_and(|other| other != info) {
                    return Err(EEXIST);
                }
                request.id = sessions.last_key_value().map_or(1, |(id, _)| id + 1);
                let session = SamplingSession {
                    gpu,
                    info,
                    is_started: false,
                };
                sessions.insert(request.id, session);
            }
            operation => {
                let session = sessions.get_mut(&request.id).filter(|it| it.gpu == gpu);
                let session = session.ok_or(EINVAL)?;
                match (operation, session.is_started) {
                    (DESTROY, true) => return Err(EBUSY),
                    (DESTROY, false) => drop(sessions.remove(&request.id)),
                    (START, true) | (STOP, false) => return Err(EALREADY),
                    (START | STOP, _) => {
                        session.is_started = operation == START;
                        let timer = session.is_started.then(|| timer(session.info, model));
                        self.processor.lock().samplers[gpu as usize].timer = timer;
                    }
                    _ => return Err(EINVAL),
                }
            }
        }
        Ok(())
    }
}

fn check(wanted: SamplingInfo, model: &Model) -> Result<(), Errno> {
    let suits = |offer: &&SamplingInfo| {
        (offer.method, offer.unit) == (wanted.method, wanted.unit)
            && (offer.least..=offer.most).contains(&wanted.interval)
    };
    let offer = offers(model).iter().find(suits).ok_or(EOPNOTSUPP)?;
    let is_allowed = offer.powers_of_two == 0 || wanted.interval.is_power_of_two();
    is_allowed.then_some(()).ok_or(EINVAL)
}

fn timer(info: SamplingInfo, model: &Model) -> SampleTimer {
    let is_stochastic = info.method == STOCHASTIC.method;
    let per_microsecond = if is_stochastic { model.clock_mhz } else { 1 };
    let period = info.interval.saturating_mul(1000) / per_microsecond;
    SampleTimer {
        is_stochastic,
        period: period - period % NS_PER_TICK,
        since: clock::now(),
    }
}
