//! The SDK as a recorder's source of events.

use rocscope_format::KindNames;
use rocscope_recorder_core::description::Description;
use rocscope_recorder_core::source::{EventSource, Listening};
use rocscope_session::{Plan, Session, TraceKind};

use crate::sdk::{names, queues};
use crate::{availability, kinds, pc_sampling, switches};

pub struct SdkSource;

impl EventSource for SdkSource {
    fn describe(&self, plan: &Plan, description: &mut Description) {
        // A kernel that copies has its direction named as a copy's is.
        let is_named = |&kind: &TraceKind| {
            plan.domains.has(kind)
                || kind == TraceKind::Copies && plan.domains.has(TraceKind::Kernels)
        };
        for &kind in kinds::ALL
            .into_iter()
            .filter(is_named)
            .flat_map(kinds::named_as)
        {
            description.add(&KindNames {
                kind: kind as u32,
                kind_name: names::of_kind(kind),
                operations: &names::of_operations(kind),
            });
        }
        pc_sampling::describe(description);
        crate::counters::describe(description);
        names::for_each_agent(&mut |agent, is_gpu| {
            description.add(&agent);
            description.gpus.extend(is_gpu.then_some(agent.id));
        });
    }

    fn report_unavailable(&self, session: &Session) {
        availability::report_missing_hooks(session);
        pc_sampling::report_unavailable(session);
    }

    fn want(&self, listening: Listening) -> bool {
        switches::want(listening)
    }

    fn apply(&self) {
        switches::apply();
    }

    fn drain(&self) {
        queues::settle();
        switches::flush_driver_events();
    }
}
