# elfutils' libdw as the target libdw::libdw. Tools expect this module to come with rocprofiler-sdk.
find_path(libdw_INCLUDE_DIR elfutils/libdw.h)
find_library(libdw_LIBRARY dw)
mark_as_advanced(libdw_INCLUDE_DIR libdw_LIBRARY)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(libdw REQUIRED_VARS libdw_LIBRARY libdw_INCLUDE_DIR)

if(libdw_FOUND AND NOT TARGET libdw::libdw)
    add_library(libdw::libdw INTERFACE IMPORTED)
    target_include_directories(libdw::libdw INTERFACE "${libdw_INCLUDE_DIR}")
    target_link_libraries(libdw::libdw INTERFACE "${libdw_LIBRARY}")
endif()
