// What the tests call of libhsa-amd-aqlprofile64, whose second header Debian doesn't ship.
#pragma once

#include <dlfcn.h>
#include <hsa/hsa_ven_amd_aqlprofile.h>

#include "vgpu/require.h"

namespace aql {

struct AgentInfo {
    const char* name;
    uint32_t chiplets, engines, compute_units, arrays_per_engine, domain, location;
};

enum Accumulation : uint32_t { none, low_resolution, high_resolution };

struct Event {
    uint32_t instance, number;
    Accumulation accumulation;
    uint32_t block;
};

struct Profile {
    uint64_t agent;
    const Event* events;
    uint32_t count;
};

struct Packets {
    hsa_ext_amd_aql_pm4_packet_t start, stop, read;
};

constexpr int agent_version = 2, block_slots = 4, block_id = 5;

// Calls `name`, which must succeed. The arguments have exactly the types that it takes.
template <typename... Arguments>
void call(const char* name, Arguments... arguments) {
    static void* library = dlopen("libhsa-amd-aqlprofile64.so.1", RTLD_NOW);
    REQUIRE(library);
    auto function = reinterpret_cast<hsa_status_t (*)(Arguments...)>(dlsym(library, name));
    REQUIRE(function && function(arguments...) == HSA_STATUS_SUCCESS);
}

}  // namespace aql
