#pragma once

#include <dlfcn.h>
#include <rocscope/queue_services.h>

inline const rocscope_queue_services_t& services() {
    static auto find = reinterpret_cast<const void* (*)(const char*)>(dlsym(RTLD_DEFAULT, "rocscope_bridge_find"));
    return *static_cast<const rocscope_queue_services_t*>(find("queue_services"));
}
