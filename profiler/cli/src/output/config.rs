//! The settings as outputs show them: under rocprofv3's names, with ours beside those.

use rocscope_outputs::Format;
use rocscope_sampling::Method;
use rocscope_session::{Period, Trigger};
use serde_json::{Value as Json, json};

use super::conversion;
use super::destination::DEFAULT_PREFIX;
use crate::options::{Settings, Switch, Value};
use crate::{plan, thread_trace};

/// rocprofv3's name for a switch, and ours.
const SWITCHES: [(&str, &str); 22] = [
    ("advanced_thread_trace", "advanced_thread_trace"),
    ("att_serialize_all", "att_serialize_all"),
    ("group_by_queue", "group_by_queue"),
    ("hip_compiler_api_trace", "hip_compiler_trace"),
    ("hip_runtime_api_trace", "hip_runtime_trace"),
    ("hsa_amd_ext_api_trace", "hsa_amd_trace"),
    ("hsa_core_api_trace", "hsa_core_trace"),
    ("hsa_finalizer_ext_api_trace", "hsa_finalizer_trace"),
    ("hsa_image_ext_api_trace", "hsa_image_trace"),
    ("kernel_rename", "kernel_rename"),
    ("kernel_trace", "kernel_trace"),
    ("marker_api_trace", "marker_trace"),
    ("memory_allocation_trace", "memory_allocation_trace"),
    ("memory_copy_trace", "memory_copy_trace"),
    ("rccl_api_trace", "rccl_trace"),
    ("rocdecode_api_trace", "rocdecode_trace"),
    ("rocjpeg_api_trace", "rocjpeg_trace"),
    ("scratch_memory_trace", "scratch_memory_trace"),
    ("selected_regions", "selected_regions"),
    ("summary", "summary"),
    ("summary_per_domain", "summary_per_domain"),
    ("truncate", "truncate_kernels"),
];

/// rocprofv3's name for an option with a value, ours, and the JSON for when it isn't given.
const VALUES: [(&str, &str, &str); 22] = [
    ("raw_tmp_directory", "output_directory", r#"".""#),
    ("tmp_directory", "output_directory", r#"".""#),
    ("benchmark_mode", "benchmark_mode", r#""""#),
    (
        "counter_groups_random_seed",
        "counter_groups_random_seed",
        "0",
    ),
    (
        "perfetto_buffer_fill_policy",
        "perfetto_buffer_fill_policy",
        r#""discard""#,
    ),
    ("perfetto_buffer_size", "perfetto_buffer_size", "1048576"),
    ("perfetto_shmem_size_hint", "perfetto_shmem_size_hint", "64"),
    ("counter_groups_interval", "pmc_group_interval", "1"),
    (
        "extra_counters_contents",
        "extra_counters_contents",
        r#""""#,
    ),
    ("kernel_filter_exclude", "kernel_exclude_regex", r#""""#),
    ("kernel_filter_include", "kernel_include_regex", r#"".*""#),
    ("kernel_filter_range", "kernel_iteration_range", "[]"),
    ("minimum_output_bytes", "minimum_output_bytes", "0"),
    ("output_path", "output_directory", r#"".""#),
    ("pc_sampling_interval", "pc_sampling_interval", "null"),
    ("pc_sampling_method", "pc_sampling_method", r#""none""#),
    ("pc_sampling_unit", "pc_sampling_unit", r#""none""#),
    ("perfetto_backend", "perfetto_backend", r#""inprocess""#),
    ("raw_output_path", "output_directory", r#"".""#),
    ("summary_file", "summary_output_file", r#""stdout""#),
    ("summary_groups", "summary_groups", "[]"),
    ("summary_unit", "summary_units", r#""nsec""#),
];

/// What `metadata.config` holds.
pub fn config(settings: &Settings) -> Json {
    let own = settings.to_json();
    let mut config = own.clone();
    for (name, switch) in SWITCHES {
        config[name] = (own[switch] == true).into();
    }
    for (name, option, default) in VALUES {
        let default = || serde_json::from_str(default).unwrap_or_default();
        config[name] = own.get(option).cloned().unwrap_or_else(default);
    }
    let prefix = own.get("output_file").cloned();
    config["output_file"] = prefix.unwrap_or(DEFAULT_PREFIX.into());
    config["raw_output_file"] = config["output_file"].clone();

    let formats = conversion::formats(settings);
    for (name, format) in [
        ("csv_output", Format::Csv),
        ("json_output", Format::Json),
        ("otf2_output", Format::Otf2),
        ("pftrace_output", Format::Perfetto),
        ("rocpd_output", Format::Rocpd),
    ] {
        config[name] = formats.contains(&format).into();
    }
    let is_mangled = settings.mangled_kernels.is_on() || settings.demangle_kernels == Switch::Off;
    config["demangle"] = (!is_mangled).into();
    config["summary_output"] = (settings.summary.is_on()
        || settings.summary_per_domain.is_on()
        || !settings.summary_groups.is_empty())
    .into();

    // AMD's readers take a list inside a list for the pairs of an object, and fail.
    config["counter_collection"] = settings.counts().into();
    let mut counters = Vec::new();
    for (name, groups) in [("pmc", &settings.pmc), ("pmc_groups", &settings.pmc_groups)] {
        let lines: Vec<_> = groups.iter().map(|it| words(&it.to_json(), " ")).collect();
        counters.extend(lines.clone());
        if !lines.is_empty() {
            config[name] = lines.into();
        }
    }
    config["counters"] = counters.into();
    config["enable_signal_handlers"] = (!settings.disable_signal_handlers.is_on()).into();
    add_measurements(&mut config, settings);
    config
}

/// What rocprofv3 has in another form than the options give it.
fn add_measurements(config: &mut Json, settings: &Settings) {
    let period = |it: &Period| json!({"delay": it.delay, "duration": it.length, "repeat": if it.repeats == u64::MAX { 0 } else { it.repeats }});
    config["collection_periods"] = plan::periods(settings)
        .iter()
        .flatten()
        .map(period)
        .collect();

    let method = settings.pc_sampling_method;
    config["pc_sampling_host_trap"] = (method == Some(Method::HostTrap)).into();
    config["pc_sampling_stochastic"] = (method == Some(Method::Stochastic)).into();
    config["pc_sampling_method_value"] = method.map_or(0, |it| it as u32).into();
    config["pc_sampling_unit_value"] = settings.pc_sampling_unit.map_or(0, |it| it as u32).into();

    let trace = thread_trace::plan(settings, &Trigger::WholeRun)
        .ok()
        .flatten()
        .unwrap_or_default();
    let counter = |(name, simds): &(Vec<u8>, u64)| json!({"counter_name": String::from_utf8_lossy(name), "simd_mask": simds});
    config["att_param_perfcounters"] = trace.counters.iter().map(counter).collect();
    config["att_param_perf_ctrl"] = trace.counter_period.into();
    config["att_param_buffer_size"] = trace.buffer_bytes.into();
    config["att_param_shader_engine_mask"] = trace.engines.into();
    config["att_param_simd_select"] = trace.simds.into();
    config["att_param_target_cu"] = trace.compute_unit.into();
    config["att_library_path"] = words(&config["att_library_path"], ":").into();
}

/// What `--output-config` writes.
pub fn file(settings: &Settings) -> Json {
    let mut file = settings.to_json();
    file["rocprofiler-sdk-tool"] = json!([{"metadata": {"config": config(settings)}}]);
    file
}

fn words(list: &Json, separator: &str) -> String {
    let items = list.as_array().into_iter().flatten();
    Vec::from_iter(items.filter_map(Json::as_str)).join(separator)
}
