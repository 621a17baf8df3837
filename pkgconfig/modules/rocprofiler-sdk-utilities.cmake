# What a build may ask about this machine's GPUs. With ECHO, each function prints its answer.
include_guard(GLOBAL)

# Sets `result` to the architectures that rocminfo lists, each once. Without one, it is empty.
function(rocprofiler_sdk_get_gfx_architectures result)
    cmake_parse_arguments(PARSE_ARGV 1 arg ECHO "PREFIX;DELIM" "")
    find_program(rocminfo_EXECUTABLE rocminfo
        HINTS ${rocprofiler-sdk_ROOT_DIR} ${ROCM_PATH} ENV ROCM_PATH
        PATHS /opt/rocm PATH_SUFFIXES bin)
    set(report "")
    if(rocminfo_EXECUTABLE)
        execute_process(COMMAND "${rocminfo_EXECUTABLE}" OUTPUT_VARIABLE report ERROR_QUIET)
    endif()
    string(REGEX MATCHALL "gfx[0-9a-f]+" architectures "${report}")
    list(REMOVE_DUPLICATES architectures)
    set(${result} "${architectures}" PARENT_SCOPE)

    if(arg_ECHO)
        if(NOT DEFINED arg_DELIM)
            set(arg_DELIM ", ")
        endif()
        list(JOIN architectures "${arg_DELIM}" names)
        message(STATUS "${arg_PREFIX}GPU architectures: ${names}")
    endif()
endfunction()

macro(_rocscope_first_gpu_lacks feature capable)
    cmake_parse_arguments(PARSE_ARGV 1 arg ECHO PREFIX "")
    rocprofiler_sdk_get_gfx_architectures(architectures)
    if(architectures MATCHES "^(${capable})(;|$)")
        set(lacks FALSE)
    else()
        set(lacks TRUE)
    endif()
    set(${result} ${lacks} PARENT_SCOPE)
    if(arg_ECHO)
        message(STATUS "${arg_PREFIX}The first GPU lacks ${feature}: ${lacks}")
    endif()
endmacro()

function(rocprofiler_sdk_pc_sampling_disabled result)
    _rocscope_first_gpu_lacks("PC sampling" "gfx90a|gfx9[45][0-9]")
endfunction()

function(rocprofiler_sdk_pc_sampling_stochastic_disabled result)
    _rocscope_first_gpu_lacks("stochastic PC sampling" "gfx9[45][0-9]")
endfunction()
