//! How the GPUs that a program would see can be sampled.
//!
//! A copy of this command asks the driver, since only a new process can be put on the virtual GPU.

use std::io::stdout;
use std::process::ExitStatus;

use anyhow::Result;
use rocscope_abi::sdk::rocprofiler_agent_runtime_visiblity_t as Visibility;
use rocscope_sampling::{Choice, Method, Offer, SamplingGpu, SamplingRefusal, Unit};
use serde::{Deserialize, Serialize};

use crate::counters::gpus::{ask_copy, for_each_gpu};
use crate::options::Settings;
use crate::{print_to, say, status};

/// The better method first. Both intervals give each compute unit a sample or two in a millisecond.
const DEFAULTS: [Choice; 2] = [
    Choice {
        method: Method::Stochastic,
        unit: Unit::Cycles,
        interval: 1 << 20,
    },
    Choice {
        method: Method::HostTrap,
        unit: Unit::Microseconds,
        interval: 1000,
    },
];

/// An offer as headings and values.
pub type Listed = [(String, String); 5];

#[derive(Serialize, Deserialize)]
pub struct SamplingAnswer {
    /// Each one's architecture, and its offers or why it has none.
    pub gpus: Vec<(String, Result<Vec<Listed>, String>)>,
    /// The numbers of a [`Choice`] that completes the settings.
    pub chosen: Result<(u32, u32, u64), String>,
}

struct Candidate {
    label: String,
    gpu: SamplingGpu,
}

pub fn ask(settings: &Settings) -> Result<SamplingAnswer> {
    let mut arguments = vec!["--describe-sampling".to_owned()];
    let given = [
        (
            "method",
            settings.pc_sampling_method.map(|it| it.to_string()),
        ),
        ("unit", settings.pc_sampling_unit.map(|it| it.to_string())),
        (
            "interval",
            settings.pc_sampling_interval.map(|it| it.to_string()),
        ),
    ];
    let option = |(name, value): (_, Option<_>)| Some(format!("--pc-sampling-{name}={}", value?));
    if settings.samples() {
        arguments.push("--pc-sampling=true".into());
        arguments.extend(given.into_iter().filter_map(option));
    }
    ask_copy(settings, &arguments)
}

/// What the copy does.
pub fn describe(settings: &Settings) -> Result<ExitStatus> {
    let (mut gpus, mut candidates) = (Vec::new(), Vec::new());
    for_each_gpu(&mut |agent, architecture, _| {
        let gpu = SamplingGpu::of(agent);
        if agent.runtime_visibility.bits & Visibility::HSA != 0 {
            let label = format!("GPU {} ({architecture})", gpus.len());
            candidates.push(Candidate { label, gpu });
        }
        let offers = gpu.offers().map(|all| all.iter().map(listed).collect());
        gpus.push((architecture, offers.map_err(|it| it.to_string())));
    })?;
    let chosen = match settings.samples() {
        true => choose(settings, &candidates),
        false => Err(String::new()),
    };
    let chosen = chosen.map(|it| (it.method as u32, it.unit as u32, it.interval));
    print_to(
        stdout(),
        serde_json::to_vec(&SamplingAnswer { gpus, chosen })?,
    );
    Ok(status(true))
}

fn listed(offer: &Offer) -> Listed {
    let flags = if offer.only_powers_of_two {
        "interval pow2"
    } else {
        "none"
    };
    [
        ("Method", offer.method.to_string()),
        ("Unit", offer.unit.to_string()),
        ("Min_Interval", offer.least.to_string()),
        ("Max_Interval", offer.most.to_string()),
        ("Flags", flags.into()),
    ]
    .map(|(key, value)| (key.into(), value))
}

fn choose(settings: &Settings, candidates: &[Candidate]) -> Result<Choice, String> {
    if candidates.is_empty() {
        return Err("there is no AMD GPU; --virtual-gpu runs a program without one".into());
    }
    let complete = |default: Choice| {
        let offers = candidates
            .iter()
            .flat_map(|it| it.gpu.offers().unwrap_or_default());
        let fitting = (offers.filter(|it| it.method == default.method))
            .fold(default.interval, |interval, it| {
                interval.max(it.least).min(it.most)
            });
        Choice {
            unit: settings.pc_sampling_unit.unwrap_or(default.unit),
            interval: settings.pc_sampling_interval.unwrap_or(fitting),
            ..default
        }
    };
    let refusals = |choice: Choice| -> Vec<(&str, SamplingRefusal)> {
        let all = candidates.iter();
        all.filter_map(|it| Some((&*it.label, it.gpu.check(choice).err()?)))
            .collect()
    };
    let is_allowed = |it: &Choice| {
        settings
            .pc_sampling_method
            .is_none_or(|given| given == it.method)
    };
    let tried = DEFAULTS.into_iter().filter(is_allowed).map(complete);
    // Where no GPU takes either, the simpler method's refusal says more.
    let (choice, refusals) = (tried.map(|it| (it, refusals(it))))
        .min_by_key(|(it, refusals)| {
            let is_hopeless = refusals.len() == candidates.len();
            (
                refusals.len(),
                is_hopeless && it.method == Method::Stochastic,
            )
        })
        .ok_or("there is no such method")?;
    let obstacle = refusals.iter().find(|it| !it.1.is_of_the_model());
    let hopeless = refusals
        .first()
        .filter(|_| refusals.len() == candidates.len());
    if let Some((label, refusal)) = obstacle.or(hopeless) {
        return Err(format!("{label}: {refusal}"));
    }
    for (label, refusal) in refusals {
        say!("{label} is not sampled: {refusal}");
    }
    Ok(choice)
}
