// The virtual GPU's count of loads from the queues' rings.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <vector>

#include "vgpu/require.h"

// The address of each load that `launch` makes from a ring. The GPUs stand still while it runs.
template <typename Launch>
std::vector<uintptr_t> ring_reads(Launch launch) {
    using Function = long (*)(void (*)(void*), void*, uintptr_t*, size_t);
    auto watch = reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, "rocscope_vgpu_ring_reads"));
    REQUIRE(watch);
    std::vector<uintptr_t> addresses(1 << 16);
    auto call = [](void* data) { (*static_cast<Launch*>(data))(); };
    long count = watch(call, &launch, addresses.data(), addresses.size());
    REQUIRE(count >= 0 && size_t(count) <= addresses.size());
    addresses.resize(count);
    return addresses;
}
