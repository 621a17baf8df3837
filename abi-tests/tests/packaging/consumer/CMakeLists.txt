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

get_target_property(command rocprofiler-sdk::rocprofv3 IMPORTED_LOCATION)
if(NOT EXISTS "${command}")
    message(FATAL_ERROR "${command} is missing")
endif()

find_package(rocprofiler-sdk 2.0 QUIET)
if(rocprofiler-sdk_FOUND)
    message(FATAL_ERROR "a later major version was accepted")
endif()
