//! The categories of `--ompt-trace`.

use anyhow::{Context, Result};
use rocscope_abi::sdk::*;
use rocscope_sync::env::switch_word;
use serde_json::Value as Json;

use super::field::Value;

#[rustfmt::skip]
const CATEGORIES: [(&str, &[rocprofiler_ompt_operation_t]); 8] = [
    ("thread", &[ROCPROFILER_OMPT_ID_thread_begin, ROCPROFILER_OMPT_ID_thread_end]),
    ("parallel", &[ROCPROFILER_OMPT_ID_parallel_begin, ROCPROFILER_OMPT_ID_parallel_end, ROCPROFILER_OMPT_ID_implicit_task,
        ROCPROFILER_OMPT_ID_work, ROCPROFILER_OMPT_ID_dispatch, ROCPROFILER_OMPT_ID_reduction, ROCPROFILER_OMPT_ID_masked]),
    ("task", &[ROCPROFILER_OMPT_ID_task_create, ROCPROFILER_OMPT_ID_task_schedule, ROCPROFILER_OMPT_ID_dependences,
        ROCPROFILER_OMPT_ID_task_dependence]),
    ("sync", &[ROCPROFILER_OMPT_ID_sync_region, ROCPROFILER_OMPT_ID_sync_region_wait, ROCPROFILER_OMPT_ID_flush,
        ROCPROFILER_OMPT_ID_cancel]),
    ("mutex", &[ROCPROFILER_OMPT_ID_mutex_acquire, ROCPROFILER_OMPT_ID_mutex_acquired, ROCPROFILER_OMPT_ID_mutex_released,
        ROCPROFILER_OMPT_ID_lock_init, ROCPROFILER_OMPT_ID_lock_destroy, ROCPROFILER_OMPT_ID_nest_lock]),
    ("target", &[ROCPROFILER_OMPT_ID_target_emi, ROCPROFILER_OMPT_ID_target_data_op_emi, ROCPROFILER_OMPT_ID_target_submit_emi]),
    ("device", &[ROCPROFILER_OMPT_ID_device_initialize, ROCPROFILER_OMPT_ID_device_finalize, ROCPROFILER_OMPT_ID_device_load]),
    ("error", &[ROCPROFILER_OMPT_ID_error]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OpenMpCategory {
    /// The option is also a switch, and this is its `false`.
    Nothing,
    All,
    One(&'static str, &'static [rocprofiler_ompt_operation_t]),
}

impl Value for OpenMpCategory {
    fn parse(text: &str) -> Result<Self> {
        let word = text.trim().to_ascii_lowercase();
        Ok(match switch_word(word.as_bytes()) {
            Some(false) => Self::Nothing,
            Some(true) => Self::All,
            None if word == "all" => Self::All,
            None => {
                let found = CATEGORIES.into_iter().find(|(name, _)| *name == word);
                let expected = || {
                    format!(
                        "expected true, false, or some of {}",
                        Self::choices().join(", ")
                    )
                };
                let (name, operations) = found.with_context(expected)?;
                Self::One(name, operations)
            }
        })
    }

    fn to_json(&self) -> Json {
        match self {
            Self::Nothing => false.into(),
            Self::All => "all".into(),
            Self::One(name, _) => (*name).into(),
        }
    }

    fn choices() -> Vec<&'static str> {
        ["all"]
            .into_iter()
            .chain(CATEGORIES.map(|(name, _)| name))
            .collect()
    }
}

impl super::Settings {
    /// The SDK's numbers of the OpenMP operations to trace, where none means all. `None` if OpenMP is not traced.
    pub fn openmp_operations(&self) -> Option<Vec<u64>> {
        let numbers = |categories: &[OpenMpCategory]| {
            let mut numbers = Vec::new();
            for category in categories {
                match category {
                    OpenMpCategory::Nothing => {}
                    OpenMpCategory::All => return None,
                    OpenMpCategory::One(_, operations) => {
                        numbers.extend(operations.iter().map(|&it| it as u64))
                    }
                }
            }
            Some(numbers)
        };
        let is_implied = self.ompt_trace.is_empty() && self.runtime_trace.is_on();
        match numbers(&self.ompt_trace).filter(|_| !is_implied) {
            Some(named) => (!named.is_empty()).then_some(named),
            None => Some(numbers(&self.ompt_trace_operations).unwrap_or_default()),
        }
    }
}
