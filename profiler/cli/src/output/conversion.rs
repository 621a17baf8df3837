//! The settings, as the converter takes them.

use std::sync::Arc;

use regex_lite::Regex;
use rocscope_outputs::{
    DeviceNumbering, Format, KernelFilter, KernelNames, Options, Pattern, Selection,
    SummaryOptions, TimeUnit,
};

use crate::options::Settings;

pub fn options(settings: &Settings) -> Options {
    let patterns = |name, [before, after]: [&'static str; 2]| {
        settings
            .list(name)
            .iter()
            .filter(|text| !text.is_empty())
            .flat_map(move |text| Regex::new(&format!("{before}{text}{after}")))
            .map(|it| Pattern::new(it.to_string(), Arc::new(move |name| it.is_match(name))))
    };
    let format = |name: &String| match name.as_str() {
        "csv" => Some(Format::Csv),
        "json" => Some(Format::Json),
        "rocpd" => Some(Format::Rocpd),
        "pftrace" => Some(Format::Perfetto),
        "chrome" => Some(Format::Chrome),
        "html" => Some(Format::Report),
        "otf2" => Some(Format::Otf2),
        _ => None,
    };
    let mut formats: Vec<_> = settings
        .list("output-format")
        .iter()
        .filter_map(format)
        .collect();
    formats.sort_unstable();
    formats.dedup();
    let rank = |rank: &u64| u32::try_from(*rank).unwrap_or(u32::MAX);
    Options {
        formats,
        stats: settings.is_on("stats"),
        summary: SummaryOptions {
            overall: settings.is_on("summary"),
            per_domain: settings.is_on("summary-per-domain"),
            groups: patterns("summary-groups", ["^(?:", ")$"]).collect(),
            unit: match settings.text("summary-units") {
                Some("sec") => TimeUnit::Seconds,
                Some("msec") => TimeUnit::Milliseconds,
                Some("usec") => TimeUnit::Microseconds,
                _ => TimeUnit::Nanoseconds,
            },
            file: settings
                .text("summary-output-file")
                .filter(|name| !["stdout", "stderr"].contains(name))
                .map(str::to_owned),
        },
        kernel_names: if settings.is_on("truncate-kernels") {
            KernelNames::Truncated
        } else if settings.is_on("mangled-kernels") || settings.is_off("demangle-kernels") {
            KernelNames::Mangled
        } else {
            KernelNames::Demangled
        },
        rename_kernels: settings.is_on("kernel-rename"),
        kernel_filter: KernelFilter {
            include: patterns("kernel-include-regex", [""; 2]).next(),
            exclude: patterns("kernel-exclude-regex", [""; 2]).next(),
            iterations: settings.ranges("kernel-iteration-range"),
        },
        agent_index: match settings.text("agent-index") {
            Some("absolute") => DeviceNumbering::Absolute,
            Some("type-relative") => DeviceNumbering::TypeRelative,
            _ => DeviceNumbering::Relative,
        },
        group_by_queue: settings.is_on("group-by-queue"),
        raw_csv: settings.is_on("raw-csv"),
        selection: Selection {
            from: settings.number("from"),
            to: settings.number("to"),
            origin: None,
            ranks: settings
                .ranges("rank")
                .iter()
                .map(|ranks| rank(ranks.start())..=rank(ranks.end()))
                .collect(),
        },
        config_json: Some(settings.to_json().to_string()),
    }
}
