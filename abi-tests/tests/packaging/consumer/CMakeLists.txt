# Finds the packages as ROCr, HIP and Caliper do.
cmake_minimum_required(VERSION 3.20)
project(consumer C)

find_package(rocprofiler-register 0.5 REQUIRED)
find_package(rocprofiler-sdk 1.0 REQUIRED)
find_package(rocprofiler-sdk-roctx 1.0 REQUIRED)
find_package(rocprofiler-sdk-rocpd 1.0 REQUIRED)
find_package(rocprofiler-sdk REQUIRED COMPONENTS headers shared-library)

foreach(name rocprofiler-register rocprofiler-sdk rocprofiler-sdk-roctx rocprofiler-sdk-rocpd)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE ${name}::${name})
endforeach()

foreach(name rocprofv3 rocprofv3-avail convert-counters-collection-format)
    get_target_property(command rocprofiler-sdk::${name} IMPORTED_LOCATION)
    if(NOT EXISTS "${command}")
        message(FATAL_ERROR "${name} is missing")
    endif()
endforeach()

# What AMD's samples ask of the package.
set(libdw_ROOT "${PROJECT_BINARY_DIR}/elfutils")
file(WRITE "${libdw_ROOT}/include/elfutils/libdw.h" "")
file(WRITE "${libdw_ROOT}/lib/libdw.so" "")
find_package(libdw REQUIRED)
get_target_property(library libdw::libdw INTERFACE_LINK_LIBRARIES)

set(rocminfo_EXECUTABLE "${PROJECT_BINARY_DIR}/rocminfo")
file(WRITE "${rocminfo_EXECUTABLE}" "#!/bin/sh\necho Name: gfx90a amdhsa--gfx90a:xnack- gfx942\n")
file(CHMOD "${rocminfo_EXECUTABLE}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
rocprofiler_sdk_get_gfx_architectures(gpus ECHO)
rocprofiler_sdk_pc_sampling_disabled(no_sampling ECHO)
rocprofiler_sdk_pc_sampling_stochastic_disabled(no_stochastic)
set(answers "${library} ${gpus} ${no_sampling} ${no_stochastic}")
if(NOT answers STREQUAL "${libdw_ROOT}/lib/libdw.so gfx90a;gfx942 FALSE TRUE")
    message(FATAL_ERROR "the package's modules answer ${answers}")
endif()

find_package(rocprofiler-sdk 2.0 QUIET)
if(rocprofiler-sdk_FOUND)
    message(FATAL_ERROR "a later major version was accepted")
endif()
