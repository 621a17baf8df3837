// Prints one JSON object, made with cxx/serialization.hpp.

#include <rocprofiler-sdk/cxx/serialization.hpp>

#include <iostream>
#include <sstream>

using cereal::make_nvp;

template <typename Value>
static Value through_json(const Value &value)
{
    std::stringstream file;
    cereal::JSONOutputArchive{file}(value);
    Value loaded{};
    cereal::JSONInputArchive{file}(loaded);
    return loaded;
}

static rocprofiler_status_t keep_last(rocprofiler_agent_version_t, const void **agents, size_t count,
                                      void *last)
{
    *static_cast<rocprofiler_agent_v0_t *>(last) =
        *static_cast<const rocprofiler_agent_v0_t *>(agents[count - 1]);
    return ROCPROFILER_STATUS_SUCCESS;
}

/// Makes the compiler write each struct's function, and so check its members' names.
struct EveryStruct {
    template <typename Archive>
    void save(Archive &archive) const
    {
#define ROCP_STRUCT(Type, keys)                                       \
    {                                                                 \
        void (*function)(Archive &, const Type &) = &cereal::save;    \
        count += function != nullptr;                                 \
    }
        namespace sdk = rocprofiler::sdk;
        int count = 0;
#include <rocprofiler-sdk/cxx/details/saved_structs.inc>
        archive(make_nvp("count", count));
    }
};

int main()
{
    cereal::JSONOutputArchive archive(std::cout);
    archive(make_nvp("structs", EveryStruct{}));

    rocprofiler_agent_v0_t agent{};
    rocprofiler_query_available_agents(ROCPROFILER_AGENT_INFO_VERSION_0, keep_last, sizeof agent, &agent);
    archive(make_nvp("agent", agent), make_nvp("loaded_agent", through_json(agent)));

    rocprofiler_callback_tracing_code_object_load_data_t object{};
    object.uri = "memory://1";
    object.storage_type = ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY;
    object.memory_size = 77;
    archive(make_nvp("code_object", through_json(object)));

    rocprofiler_buffer_tracing_hip_api_ext_record_t call{};
    call.size = sizeof call;
    call.kind = ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT;
    call.operation = ROCPROFILER_HIP_RUNTIME_API_ID_hipSetDevice;
    call.correlation_id.external.value = 9;
    call.args.hipSetDevice.deviceId = 3;
    archive(make_nvp("call", call));

    rocprofiler_buffer_tracing_memory_allocation_record_t allocation{};
    allocation.address.handle = 0xab0;
    archive(make_nvp("allocation", allocation));

    rocprofiler_pc_sampling_record_stochastic_v0_t sample{};
    sample.inst_type = ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU;
    sample.hw_id.wave_id = 5;
    archive(make_nvp("sample", sample));

    const rocprofiler_counter_record_dimension_info_t dimension{"XCC", 8, 1};
    const rocprofiler_counter_record_dimension_info_t *dimensions[] = {nullptr, &dimension};
    rocprofiler_counter_info_v1_t counter{};
    counter.dimensions = dimensions;
    counter.dimensions_count = 2;
    archive(make_nvp("counter", counter));

    archive(make_nvp("names", rocprofiler::sdk::get_buffer_tracing_names<const char *>()));
}
