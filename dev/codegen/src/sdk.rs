//! The headers of `rocprofiler-sdk/` that are made from `abi/src/sdk/`.

use std::fmt::Write;
use std::path::Path;

use crate::declarations::translate;
use crate::{File, Result};

struct Header {
    path: &'static str,
    /// For a header with several sources; otherwise the source's own summary is used.
    summary: Option<&'static str>,
    sources: &'static [&'static str],
    /// SDK headers that come before the declarations, and those that need them.
    before: &'static [&'static str],
    after: &'static [&'static str],
    /// A macro by which another project's copy of the header is recognised.
    guard: Option<&'static str>,
}

const fn header(
    path: &'static str,
    sources: &'static [&'static str],
    before: &'static [&'static str],
) -> Header {
    Header {
        path,
        summary: None,
        sources,
        before,
        after: &[],
        guard: None,
    }
}

#[rustfmt::skip]
const HEADERS: &[Header] = &[
    header("agent.h", &["agent"], &["details/driver_types.h", "fwd.h"]),
    header("buffer.h", &["buffer"], &["fwd.h"]),
    Header {
        summary: Some("Tracing into a buffer, with one record for each finished operation."),
        after: &["details/ext_records.h"],
        ..header("buffer_tracing.h", &["buffer_tracing", "kfd/records"],
            &["agent.h", "fwd.h", "hip.h", "hsa.h", "kfd/kfd_id.h", "rocdecode.h"])
    },
    Header {
        after: &["details/api_payloads.h"],
        ..header("callback_tracing.h", &["callback_tracing"],
            &["fwd.h", "hip.h", "hsa.h", "marker.h", "ompt.h", "rccl.h", "rocdecode.h", "rocjpeg.h"])
    },
    header("context.h", &["context"], &["fwd.h"]),
    header("counter_config.h", &["counters/config"], &["agent.h"]),
    header("counters.h", &["counters/info"], &["agent.h", "deprecated/counters.h"]),
    header("deprecated/counters.h", &["counters/deprecated"], &["agent.h"]),
    Header {
        after: &["details/device_counting_compat.h"],
        ..header("device_counting_service.h", &["counters/device"], &["fwd.h"])
    },
    header("dispatch_counting_service.h", &["counters/dispatch"], &["counter_config.h", "hsa.h"]),
    header("experimental/counters.h", &["counters/definitions"], &["agent.h"]),
    header("experimental/registration.h", &["attach"], &["registration.h"]),
    header("experimental/thread-trace/agent.h", &["thread_trace/agent"],
        &["experimental/thread-trace/core.h"]),
    header("experimental/thread-trace/core.h", &["thread_trace/parameters"], &["agent.h", "hsa.h"]),
    header("experimental/thread-trace/dispatch.h", &["thread_trace/dispatch"],
        &["experimental/thread-trace/core.h"]),
    header("experimental/thread-trace/trace_decoder.h", &["thread_trace/decoder"],
        &["experimental/thread-trace/trace_decoder_types.h", "fwd.h"]),
    header("experimental/thread-trace/trace_decoder_types.h", &["thread_trace/decoder_types"], &[]),
    header("external_correlation.h", &["external_correlation"], &["fwd.h"]),
    Header {
        summary: Some("Types that every part of the SDK uses."),
        after: &["details/fwd_compat.h"],
        ..header("fwd.h", &["fwd/status", "fwd/kinds", "fwd/values"], &[])
    },
    header("hsa/scratch_memory_args.h", &["hsa/scratch_memory_args"], &[]),
    header("hsa/scratch_memory_id.h", &["hsa/scratch_memory_id"], &[]),
    header("intercept_table.h", &["intercept_table"], &["fwd.h"]),
    header("internal_threading.h", &["internal_threading"], &["fwd.h"]),
    header("kfd/kfd_id.h", &["kfd/kfd_id"], &["version.h"]),
    header("marker/api_args.h", &["marker/api_args"],
        &["../rocprofiler-sdk-roctx/api_trace.h", "../rocprofiler-sdk-roctx/types.h"]),
    header("marker/api_id.h", &["marker/api_id"], &[]),
    header("marker/table_id.h", &["marker/table_id"], &[]),
    header("ompt.h", &["ompt/tool"], &["fwd.h", "ompt/api_args.h", "ompt/api_id.h"]),
    header("ompt/api_args.h", &["ompt/api_args"], &["ompt/omp-tools.h"]),
    header("ompt/api_id.h", &["ompt/api_id"], &[]),
    Header {
        summary: Some("The OpenMP specification's tool interface, without its debugger part."),
        guard: Some("__OMPT__"),
        ..header("ompt/omp-tools.h",
            &["ompt/omp_tools/enums", "ompt/omp_tools/values", "ompt/omp_tools/callbacks",
              "ompt/omp_tools/records", "ompt/omp_tools/entry_points"], &[])
    },
    header("pc_sampling.h", &["pc_sampling"], &["agent.h"]),
    header("registration.h", &["registration"], &["fwd.h"]),
    Header {
        summary: Some("The whole SDK, except for registration.h and the experimental headers."),
        ..header("rocprofiler.h", &["rocprofiler"],
            &["agent.h", "buffer.h", "buffer_tracing.h", "callback_tracing.h", "context.h",
              "counter_config.h", "counters.h", "deprecated/profile_config.h",
              "device_counting_service.h", "dispatch_counting_service.h", "external_correlation.h",
              "fwd.h", "intercept_table.h", "internal_threading.h", "pc_sampling.h", "version.h"])
    },
    header("spm.h", &["counters/spm"], &["fwd.h"]),
];

pub fn generate(root: &Path) -> Result<Vec<File>> {
    HEADERS.iter().map(|header| header.generate(root)).collect()
}

impl Header {
    fn generate(&self, root: &Path) -> Result<File> {
        let mut summary = self.summary.map(str::to_owned);
        let mut body = String::new();
        for source in self.sources {
            let path = root.join(format!("abi/src/sdk/{source}.rs"));
            let declarations = translate(&path, "ROCPROFILER_PUBLIC_API")?;
            summary.get_or_insert(declarations.summary);
            body += &declarations.text;
        }
        body = format!("ROCPROFILER_EXTERN_C_INIT\n\n{body}ROCPROFILER_EXTERN_C_FINI\n");
        if let Some(guard) = self.guard {
            body = format!("#ifndef {guard}\n#define {guard}\n\n{body}\n#endif\n");
        }

        let mut text = String::new();
        writeln!(text, "// {}", summary.unwrap_or_default())?;
        writeln!(
            text,
            "// Generated by rocscope-codegen from abi/src/sdk. Don't edit.\n"
        )?;
        writeln!(text, "#pragma once\n")?;
        writeln!(
            text,
            "{}{}",
            includes(&["defines.h"]),
            includes(self.before)
        )?;
        text += &body;
        if !self.after.is_empty() {
            write!(text, "\n{}", includes(self.after))?;
        }
        Ok(File {
            path: Path::new("rocprofiler-sdk").join(self.path),
            text,
        })
    }
}

fn includes(headers: &[&str]) -> String {
    let include = |header: &&str| match header.strip_prefix("../") {
        Some(outside) => format!("#include <{outside}>\n"),
        None => format!("#include <rocprofiler-sdk/{header}>\n"),
    };
    headers.iter().map(include).collect()
}
