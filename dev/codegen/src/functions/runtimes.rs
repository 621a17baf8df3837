//! What each runtime's headers hold besides its functions.

use rocscope_abi::functions::{self, FunctionList};

pub struct Runtime {
    /// Under `rocprofiler-sdk/`. Also part of the names of its types.
    pub folder: &'static str,
    pub title: &'static str,
    pub lists: &'static [List],
    pub table_ids: &'static [&'static str],
    /// What brings the types of the arguments.
    pub includes: &'static str,
    /// Types of arguments that those headers lack.
    pub declarations: &'static str,
    /// The members of the union of return values, without `_retval`.
    pub results: &'static [&'static str],
}

pub struct List {
    pub table: &'static FunctionList,
    pub name: &'static str,
    pub title: &'static str,
    pub header: &'static str,
    /// The runtime's macro for the table's step. Older headers lack the types of later functions.
    pub step_macro: Option<&'static str>,
}

const fn list(
    table: &'static FunctionList,
    name: &'static str,
    title: &'static str,
    header: &'static str,
    step_macro: Option<&'static str>,
) -> List {
    List {
        table,
        name,
        title,
        header,
        step_macro,
    }
}

#[rustfmt::skip]
pub const RUNTIMES: &[Runtime] = &[
    Runtime {
        folder: "hip",
        title: "HIP",
        lists: &[
            list(&functions::hip_compiler::TABLE, "hip_compiler", "HIP's compiler API", "compiler_api_id.h",
                Some("HIP_COMPILER_API_TABLE_STEP_VERSION")),
            list(&functions::hip_runtime::TABLE, "hip_runtime", "HIP's runtime API", "runtime_api_id.h",
                Some("HIP_RUNTIME_API_TABLE_STEP_VERSION")),
        ],
        table_ids: &["_Compiler", "_Runtime"],
        includes: "\
#include <rocprofiler-sdk/fwd.h>

// Each of these relies on the ones before it.
#include <hip/hip_runtime.h>
#include <hip/hip_deprecated.h>
#include <hip/amd_detail/amd_hip_gl_interop.h>
#include <hip/amd_detail/hip_api_trace.hpp>
",
        declarations: "",
        results: &[
            "uint64_t uint64_t", "int int", "const char* const_charp", "hipError_t hipError_t",
            "hipChannelFormatDesc hipChannelFormatDesc", "void** voidpp",
        ],
    },
    Runtime {
        folder: "hsa",
        title: "HSA",
        lists: &[
            list(&functions::hsa_core::TABLE, "hsa_core", "HSA's core API", "core_api_id.h",
                Some("HSA_CORE_API_TABLE_STEP_VERSION")),
            list(&functions::hsa_amd_ext::TABLE, "hsa_amd_ext", "AMD's HSA extensions", "amd_ext_api_id.h",
                Some("HSA_AMD_EXT_API_TABLE_STEP_VERSION")),
            list(&functions::hsa_image_ext::TABLE, "hsa_image_ext", "HSA's image extension", "image_ext_api_id.h",
                Some("HSA_IMAGE_API_TABLE_STEP_VERSION")),
            list(&functions::hsa_finalize_ext::TABLE, "hsa_finalize_ext", "HSA's finalizer extension",
                "finalize_ext_api_id.h", Some("HSA_FINALIZER_API_TABLE_STEP_VERSION")),
        ],
        table_ids: &["_Core", "_AmdExt", "_ImageExt", "_FinalizeExt", "_AmdTool", "_PcSamplingExt"],
        includes: "\
#include <rocprofiler-sdk/hsa/api_trace_version.h>

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_finalize.h>
#include <hsa/hsa_ext_image.h>
",
        declarations: "\
// HSA declares these only in hsa_api_trace.h, which C can't include.
typedef void (*hsa_amd_queue_intercept_packet_writer)(const void*, uint64_t);
typedef void (*hsa_amd_queue_intercept_handler)(const void*, uint64_t, uint64_t, void*,
                                                hsa_amd_queue_intercept_packet_writer);
typedef void (*hsa_amd_runtime_queue_notifier)(const hsa_queue_t*, hsa_agent_t, void*);
typedef hsa_status_t (*hsa_ext_program_iterate_modules_cb_t)(hsa_ext_program_t, hsa_ext_module_t, void*);

",
        results: &[
            "uint64_t uint64_t", "uint32_t uint32_t", "hsa_signal_value_t hsa_signal_value_t",
            "hsa_status_t hsa_status_t",
        ],
    },
    Runtime {
        folder: "rccl",
        title: "RCCL",
        lists: &[list(&functions::rccl::TABLE, "rccl", "RCCL", "api_id.h", Some("RCCL_API_TRACE_VERSION_PATCH"))],
        table_ids: &[""],
        includes: "#include <rocprofiler-sdk/rccl/details/api_trace.h>\n#include <rocprofiler-sdk/rccl/details/rccl.h>\n",
        declarations: "",
        results: &["int32_t ncclResult_t", "const char* const_charp"],
    },
    Runtime {
        folder: "rocdecode",
        title: "rocDecode",
        lists: &[list(&functions::rocdecode::TABLE, "rocdecode", "rocDecode", "api_id.h", None)],
        table_ids: &["_CORE"],
        includes: "#include <rocprofiler-sdk/rocdecode/api_trace.h>\n",
        declarations: "",
        results: &["uint64_t uint64_t", "int32_t rocDecStatus", "const char* const_charp"],
    },
    Runtime {
        folder: "rocjpeg",
        title: "rocJPEG",
        lists: &[list(&functions::rocjpeg::TABLE, "rocjpeg", "rocJPEG", "api_id.h", None)],
        table_ids: &["_CORE"],
        includes: "#include <rocprofiler-sdk/rocjpeg/details/rocjpeg_headers.h>\n",
        declarations: "",
        results: &["int32_t rocJpegStatus", "const char* const_charp"],
    },
];
