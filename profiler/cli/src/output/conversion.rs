//! The settings, as the converter takes them.

use rocscope_outputs::{Format, KernelFilter, KernelNames, Options, Selection, SummaryOptions};

use super::patterns::Patterns;
use crate::options::{OutputFormat, Settings, Switch};

pub fn formats(settings: &Settings) -> Vec<Format> {
    let is_wanted = |&format: &Format| match &settings.output_format[..] {
        _ if format == Format::Att && settings.advanced_thread_trace.is_on() => true,
        [] => format == Format::Rocpd,
        named => named.contains(&OutputFormat::Converted(format)),
    };
    Format::ALL.iter().copied().filter(is_wanted).collect()
}

pub fn options(settings: &Settings, patterns: &Patterns) -> Options {
    let is_stream = |name: &String| {
        ["stdout", "stderr"]
            .iter()
            .any(|stream| name.eq_ignore_ascii_case(stream))
    };
    Options {
        formats: formats(settings),
        stats: settings.stats.is_on(),
        summary: SummaryOptions {
            overall: settings.summary.is_on(),
            per_domain: settings.summary_per_domain.is_on(),
            groups: patterns.groups(),
            unit: settings.summary_units.unwrap_or_default(),
            file: settings
                .summary_output_file
                .clone()
                .filter(|name| !is_stream(name)),
        },
        kernel_names: if settings.truncate_kernels.is_on() {
            KernelNames::Truncated
        } else if settings.mangled_kernels.is_on() || settings.demangle_kernels == Switch::Off {
            KernelNames::Mangled
        } else {
            KernelNames::Demangled
        },
        rename_kernels: settings.kernel_rename.is_on(),
        kernel_filter: KernelFilter {
            include: patterns.include(),
            exclude: patterns.exclude(),
            iterations: settings
                .kernel_iteration_range
                .iter()
                .flat_map(|it| it.0.clone())
                .collect(),
        },
        agent_index: settings.agent_index.unwrap_or_default(),
        group_by_queue: settings.group_by_queue.is_on(),
        csv_guids: false,
        decoder_folders: settings.decoder_folders(),
        raw_csv: settings.raw_csv.is_on(),
        selection: Selection {
            from: settings.from.map(|time| time.0),
            to: settings.to.map(|time| time.0),
            ..Selection::default()
        },
        config_json: Some(super::config::config(settings).to_string()),
    }
}
