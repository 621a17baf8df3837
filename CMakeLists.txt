# The packagers' entry. The crate in packaging/build does the work; this file installs the result.
cmake_minimum_required(VERSION 3.20)

file(STRINGS Cargo.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(rocscope VERSION ${version} LANGUAGES C)

include(GNUInstallDirs)

find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
option(ROCSCOPE_OFFLINE "Forbid Cargo to use the network" OFF)
set(ROCSCOPE_RUSTFLAGS "$ENV{RUSTFLAGS}" CACHE STRING "Flags for rustc")
set(ROCSCOPE_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Cargo's build folder")

# AMD's place is named after the interpreter. The modules suit any from 3.8 on.
find_program(PYTHON python3)
set(python_version 3)
if(PYTHON)
    execute_process(COMMAND "${PYTHON}" -c "import sys; print(*sys.version_info[:2], sep='.', end='')"
                    OUTPUT_VARIABLE python_version COMMAND_ERROR_IS_FATAL ANY)
endif()
set(ROCSCOPE_PYTHONDIR "${CMAKE_INSTALL_LIBDIR}/python${python_version}/site-packages"
    CACHE STRING "Where the Python modules go, relative to the prefix")

set(stage "${PROJECT_BINARY_DIR}/stage")
set(environment
    "CARGO_TARGET_DIR=${ROCSCOPE_TARGET_DIR}"
    "CC=${CMAKE_C_COMPILER}"
    "LDFLAGS=${CMAKE_SHARED_LINKER_FLAGS}")

# rustc links the command itself.
separate_arguments(linker_flags UNIX_COMMAND "${CMAKE_EXE_LINKER_FLAGS}")
list(TRANSFORM linker_flags PREPEND "-Clink-arg=")
string(JOIN " " rustflags ${ROCSCOPE_RUSTFLAGS} ${linker_flags})
if(rustflags)
    list(APPEND environment "RUSTFLAGS=${rustflags}")
endif()

# The command finds the libraries relative to itself, which keeps the prefix relocatable.
file(RELATIVE_PATH libdir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
if(NOT libdir STREQUAL "../lib")
    list(APPEND environment "ROCSCOPE_LIBDIR=${libdir}")
endif()

if(ROCSCOPE_OFFLINE)
    list(APPEND environment CARGO_NET_OFFLINE=true)
endif()

add_custom_target(rocscope ALL
    COMMAND "${CMAKE_COMMAND}" -E env ${environment}
            "${CARGO}" run --quiet --package rocscope-build -- $<$<CONFIG:Debug>:--dev> "${stage}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMAND_EXPAND_LISTS USES_TERMINAL VERBATIM)

# The unversioned links are part of the runtime, since clients dlopen them.
install(DIRECTORY "${stage}/lib/" TYPE LIB USE_SOURCE_PERMISSIONS COMPONENT runtime
        REGEX "/stage/lib/(rocscope|python3)$" EXCLUDE)
install(DIRECTORY "${stage}/include/" TYPE INCLUDE COMPONENT development)
install(DIRECTORY "${stage}/bin/" TYPE BIN USE_SOURCE_PERMISSIONS COMPONENT command)
install(DIRECTORY "${stage}/share/" TYPE DATA COMPONENT command PATTERN rocprofiler-sdk EXCLUDE)
install(DIRECTORY "${stage}/lib/rocscope" TYPE LIB USE_SOURCE_PERMISSIONS COMPONENT command
        PATTERN librocscope-vgpu.so EXCLUDE)
install(PROGRAMS "${stage}/lib/rocscope/librocscope-vgpu.so"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/rocscope" COMPONENT virtual-gpu)
install(DIRECTORY "${stage}/lib/python3/site-packages/" DESTINATION "${ROCSCOPE_PYTHONDIR}"
        COMPONENT python PATTERN __pycache__ EXCLUDE)
install(DIRECTORY "${stage}/share/rocprofiler-sdk" TYPE DATA USE_SOURCE_PERMISSIONS COMPONENT python)
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md TYPE DOC COMPONENT documentation)
install(DIRECTORY docs examples TYPE DOC COMPONENT documentation)

add_subdirectory(pkgconfig)
