# How other builds find the libraries: under AMD's names and versions, and wherever the prefix is.
include(CMakePackageConfigHelpers)

# Reads the version that `header` defines as MACRO_MAJOR, MACRO_MINOR and MACRO_PATCH.
function(read_version header macro)
    file(READ "${PROJECT_SOURCE_DIR}/headers/${header}" text)
    set(numbers)
    foreach(part MAJOR MINOR PATCH)
        if(text MATCHES "#define +${macro}_${part} +([0-9]+)")
            list(APPEND numbers ${CMAKE_MATCH_1})
        elseif(NOT part STREQUAL PATCH)
            message(FATAL_ERROR "${header} does not define ${macro}_${part}")
        endif()
    endforeach()
    list(JOIN numbers . version)
    set(version ${version} PARENT_SCOPE)
endfunction()

# Describes libNAME.so to pkg-config and, with CMAKE_PACKAGE, to find_package.
function(describe name)
    cmake_parse_arguments(PARSE_ARGV 1 arg CMAKE_PACKAGE "DESCRIPTION;CFLAGS" VERSION_FROM)
    read_version(${arg_VERSION_FROM})

    set(destination "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
    file(RELATIVE_PATH includedir "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
    configure_file(library.pc.in ${name}.pc @ONLY)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}.pc"
            DESTINATION "${destination}" COMPONENT development)

    if(arg_CMAKE_PACKAGE)
        set(destination "${CMAKE_INSTALL_LIBDIR}/cmake/${name}")
        configure_package_config_file(config.cmake.in ${name}-config.cmake
            INSTALL_DESTINATION "${destination}"
            PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_DATADIR
                      CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
        write_basic_package_version_file(${name}-config-version.cmake
            VERSION ${version} COMPATIBILITY SameMajorVersion)
        install(FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}-config.cmake"
                      "${CMAKE_CURRENT_BINARY_DIR}/${name}-config-version.cmake"
                DESTINATION "${destination}" COMPONENT development)
    endif()
endfunction()

describe(rocprofiler-register CMAKE_PACKAGE
    VERSION_FROM rocprofiler-register/version.h ROCPROFILER_REGISTER_VERSION
    DESCRIPTION "Connects ROCm runtimes to profiling tools")
describe(rocprofiler-sdk CMAKE_PACKAGE
    VERSION_FROM rocprofiler-sdk/version.h ROCPROFILER_SDK_VERSION
    DESCRIPTION "Tracing interface for ROCm profiling tools")
install(DIRECTORY modules/ DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/rocprofiler-sdk/Modules"
        COMPONENT development)
describe(rocprofiler-sdk-roctx CMAKE_PACKAGE
    VERSION_FROM rocprofiler-sdk-roctx/version.h ROCTX_VERSION
    DESCRIPTION "Ranges and marks for ROCm profilers")
describe(rocprofiler-sdk-rocpd CMAKE_PACKAGE
    VERSION_FROM rocprofiler-sdk-rocpd/version.h ROCPD_VERSION
    DESCRIPTION "Schema of rocpd trace databases")

# Clients of these two include <roctx.h> as well as <roctracer/roctx.h>.
describe(roctx64 CFLAGS [[-I${includedir}/roctracer]]
    VERSION_FROM roctracer/roctx.h ROCTX_VERSION
    DESCRIPTION "Ranges and marks for ROCm profilers, older interface")
describe(roctracer64 CFLAGS [[-I${includedir}/roctracer]]
    VERSION_FROM roctracer/roctracer.h ROCTRACER_VERSION
    DESCRIPTION "Tracing interface for ROCm profiling tools, older interface")
