// Counts on the last GPU with aqlprofile's packets, and prints every value that it reads back.
#include <unistd.h>

#include <cinttypes>
#include <map>
#include <string>

#include "vgpu/aqlprofile.hpp"
#include "vgpu/hsa_setup.hpp"

static hsa_agent_t cpu, gpu;
static char architecture[64];

static uint32_t property(int attribute) {
    uint32_t value;
    HSA(hsa_agent_get_info(gpu, static_cast<hsa_agent_info_t>(attribute), &value));
    return value;
}

static bool is_rdna() { return architecture[3] == '1'; }

class Profile {
public:
    Profile() {
        aql::AgentInfo info{architecture,
                            property(HSA_AMD_AGENT_INFO_NUM_XCC),
                            property(HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES),
                            property(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT),
                            property(HSA_AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE),
                            property(HSA_AMD_AGENT_INFO_DOMAIN),
                            property(HSA_AMD_AGENT_INFO_BDFID)};
        aql::call("aqlprofile_register_agent_info", &agent, &info, aql::agent_version);
    }

    // Adds an event on every instance of a block, and returns how many slots the block has.
    uint32_t add(const char* block, uint32_t event, aql::Accumulation accumulation = aql::none) {
        hsa_ven_amd_aqlprofile_id_query_t query{block, 0, 0};
        aql::Profile profile{agent, nullptr, 0};
        aql::call("aqlprofile_get_pmc_info", &profile, aql::block_id, &query);
        names[query.id] = block;
        for (uint32_t instance = 0; instance < query.instance_count; instance++)
            events.push_back({instance, event, accumulation, query.id});
        uint32_t slots;
        profile = {agent, &events.back(), 1};
        aql::call("aqlprofile_get_pmc_info", &profile, aql::block_slots, &slots);
        return slots;
    }

    void build() {
        auto take = +[](void** memory, uint64_t size, uint32_t, void*) {
            *memory = allocate(cpu, size);
            memset(*memory, 0, size);
            return HSA_STATUS_SUCCESS;
        };
        auto release = +[](void* memory, void*) { HSA(hsa_amd_memory_pool_free(memory)); };
        auto copy = +[](void* to, const void* from, size_t size, void*) {
            memcpy(to, from, size);
            return HSA_STATUS_SUCCESS;
        };
        aql::call("aqlprofile_pmc_create_packets", &handle, &packets,
                  aql::Profile{agent, events.data(), uint32_t(events.size())}, take, release, copy, this);
        for (auto* packet : {&packets.start, &packets.stop, &packets.read}) {
            packet->header = HSA_PACKET_TYPE_VENDOR_SPECIFIC | in_order;
            packet->completion_signal = {};
        }
    }

    void print(const char* title) {
        puts(title);
        auto each = +[](aql::Event event, uint64_t sample, uint64_t value, void* self) {
            static_cast<Profile*>(self)->print_value(event, sample, value);
            return HSA_STATUS_SUCCESS;
        };
        aql::call("aqlprofile_pmc_iterate_data", handle, each, this);
    }

    aql::Packets packets{};

private:
    void print_value(aql::Event event, uint64_t sample, uint64_t value) {
        using Place = std::map<std::string, int>;
        Place place;
        auto keep = +[](int, int, int, int coordinate, const char* name, void* place) {
            (*static_cast<Place*>(place))[name] = coordinate;
            return HSA_STATUS_SUCCESS;
        };
        aql::call("aqlprofile_iterate_event_coord", agent, event, sample, keep, &place);
        // aqlprofile mislabels these.
        if (is_rdna() && names[event.block] == "SQ")
            place = {{"SE", int(sample / 8)}, {"SA", int(sample / 4 % 2)}, {"INSTANCE", int(sample % 4)}};
        printf("%s %u %u %d %d %d %d %" PRIu64 "\n", names[event.block].c_str(), event.number, event.accumulation,
               place["XCD"], place["SE"], place["SA"], place["INSTANCE"], value);
    }

    uint64_t agent = 0, handle = 0;
    std::vector<aql::Event> events;
    std::map<uint32_t, std::string> names;
};

// A kernel that the log knows by its width.
static void launch(hsa_queue_t* queue, uint32_t width, bool waves_of_32 = false) {
    auto dispatch = blank_dispatch(cpu);
    dispatch.setup = 2;
    dispatch.grid_size_x = width, dispatch.grid_size_y = 3;
    dispatch.workgroup_size_x = 96, dispatch.workgroup_size_y = 2;
    reinterpret_cast<uint16_t*>(dispatch.kernel_object)[28] = waves_of_32 << 10;
    submit(queue, dispatch);
    drain(queue);
}

static void count_dispatch(Profile& profile, hsa_queue_t* queue, uint32_t width, const char* title) {
    submit(queue, profile.packets.start);
    launch(queue, width, is_rdna());
    submit(queue, profile.packets.read);
    submit(queue, profile.packets.stop);
    drain(queue);
    profile.print(title);
}

// Sends a list of the test's own.
static void run_commands(hsa_queue_t* queue, std::initializer_list<uint32_t> commands) {
    void* list = memcpy(allocate(cpu, 4096), commands.begin(), 4 * commands.size());
    uint64_t packet[8] = {0xc0023f00'0001'0000 | in_order, reinterpret_cast<uint64_t>(list), commands.size() | 1 << 23};
    submit(queue, packet);
}

static void values() {
    hsa_queue_t *queue = new_queue(gpu), *enabled = new_queue(gpu), *other = new_queue(gpu);
    Profile full;
    std::vector<const char*> blocks = {"CPC", "CPF", "GRBM", "SPI", "SQ", "TA", "TCP"};
    if (is_rdna()) blocks.push_back("GL2C");
    else blocks.insert(blocks.end(), {"TD", "TCC", "TCA"});
    for (const char* block : blocks)
        for (uint32_t slot = 1, slots = full.add(block, 4); slot < slots; slot++) full.add(block, 4 + 3 * slot);
    full.build();
    count_dispatch(full, queue, 1000, "full");
    launch(queue, 1);

    // Samples are totals since the start, from every queue on which counting is enabled.
    Profile few;
    few.add("SQ", 4);
    few.add("SQ", 9, aql::low_resolution);
    few.add("TA", 5);
    few.build();
    run_commands(enabled, {0xc0017600, 0x20b, 1});
    submit(queue, few.packets.start);
    drain(queue);
    for (uint32_t width : {2000, 3000}) {
        launch(enabled, width);
        launch(other, 2);
        submit(queue, few.packets.read);
        drain(queue);
        few.print("sample");
    }
    submit(queue, few.packets.stop);
    count_dispatch(few, queue, 4000, "again");

    Profile fine;
    fine.add("SQ", 9, aql::high_resolution);
    fine.build();
    count_dispatch(fine, queue, 5000, "fine");
}

static void unknown_register() {
    hsa_queue_t* queue = new_queue(gpu, [](hsa_status_t, hsa_queue_t*, void*) { _exit(0); });
    run_commands(queue, {0xc0017600, 0x20b, 1, 0xc0017900, 0x1234, 0});
    for (;;) pause();
}

int main(int count, char** arguments) {
    auto agents = start_hsa();
    cpu = agents.front(), gpu = agents.back();
    HSA(hsa_agent_get_info(gpu, HSA_AGENT_INFO_NAME, architecture));
    REQUIRE(count == 2);
    std::string(arguments[1]) == "values" ? values() : unknown_register();
}
