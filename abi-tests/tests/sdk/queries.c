/* Names, versions and time, and the statuses that bad input gets. */
#include "scenario.h"

#include <time.h>

int rocprofiler_set_api_table(const char* name, uint64_t version, uint64_t instance, void** tables, uint64_t count);

static void versions_and_time(void) {
    uint32_t major = 9, minor = 9, patch = 9;
    rocprofiler_version_triplet_t triplet;
    OK(rocprofiler_get_version(&major, &minor, &patch));
    OK(rocprofiler_get_version(NULL, NULL, NULL));
    OK(rocprofiler_get_version_triplet(&triplet));
    EQUAL(major * 10000 + minor * 100 + patch, ROCPROFILER_VERSION);
    REQUIRE(triplet.major == major && triplet.minor == minor && triplet.patch == patch);

    rocprofiler_thread_id_t thread = 0;
    OK(rocprofiler_get_thread_id(&thread));
    EQUAL(thread, gettid());

    for (int i = 0; i < 200000; i++) {
        struct timespec before, after;
        rocprofiler_timestamp_t now = 0;
        clock_gettime(CLOCK_BOOTTIME, &before);
        OK(rocprofiler_get_timestamp(&now));
        clock_gettime(CLOCK_BOOTTIME, &after);
        REQUIRE(before.tv_sec * UINT64_C(1000000000) + before.tv_nsec <= now + 1000);
        REQUIRE(now <= after.tv_sec * UINT64_C(1000000000) + after.tv_nsec + 1000);
    }
}

#define LISTING(family)                                                                                       \
    static int list_##family##_operation(rocprofiler_##family##_tracing_kind_t kind, int32_t operation, void* data UNUSED) { \
        const char* name = NULL;                                                                              \
        uint64_t length = 0;                                                                                  \
        OK(rocprofiler_query_##family##_tracing_kind_operation_name(kind, operation, &name, &length));        \
        EQUAL(length, strlen(name));                                                                          \
        printf(" %d=%s", operation, name);                                                                    \
        return 0;                                                                                             \
    }                                                                                                         \
    static int list_##family##_kind(rocprofiler_##family##_tracing_kind_t kind, void* data UNUSED) {          \
        const char* name = NULL;                                                                              \
        OK(rocprofiler_query_##family##_tracing_kind_name(kind, &name, NULL));                                \
        printf(#family " %d %s", kind, name);                                                                 \
        if (kind != 0) OK(rocprofiler_iterate_##family##_tracing_kind_operations(kind, list_##family##_operation, NULL)); \
        puts("");                                                                                             \
        return 0;                                                                                             \
    }
LISTING(callback)
LISTING(buffer)

static void list_names(void) {
    const char* name = NULL;
    OK(rocprofiler_iterate_callback_tracing_kinds(list_callback_kind, NULL));
    OK(rocprofiler_iterate_buffer_tracing_kinds(list_buffer_kind, NULL));
    for (int kind = 0; rocprofiler_query_external_correlation_id_request_kind_name(kind, &name, NULL) == 0; kind++)
        printf("request %d %s\n", kind, name);
    for (int kind = 1; rocprofiler_query_intercept_table_name(kind, &name, NULL) == 0; kind *= 2)
        printf("table %d %s\n", kind, name);
    for (int status = 0; (name = rocprofiler_get_status_name(status)); status++) {
        REQUIRE(strlen(rocprofiler_get_status_string(status)) > 0);
        printf("status %d %s\n", status, name);
    }
}

static int stop_at_once(rocprofiler_callback_tracing_kind_t kind UNUSED, void* visits) { return ++*(int*) visits; }

static void bad_queries_get_a_status(void) {
    const char* name = "stale";
    int visits = 0;
    FAILS(rocprofiler_query_callback_tracing_kind_name(999, &name, NULL), KIND_NOT_FOUND);
    REQUIRE(name == NULL);
    FAILS(rocprofiler_query_buffer_tracing_kind_name(ROCPROFILER_BUFFER_TRACING_LAST, &name, NULL), KIND_NOT_FOUND);
    FAILS(rocprofiler_query_buffer_tracing_kind_operation_name(-1, 0, &name, NULL), KIND_NOT_FOUND);
    FAILS(rocprofiler_query_callback_tracing_kind_operation_name(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, -1, &name, NULL), OPERATION_NOT_FOUND);
    FAILS(rocprofiler_query_callback_tracing_kind_operation_name(ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API, 6, &name, NULL), OPERATION_NOT_FOUND);
    FAILS(rocprofiler_iterate_callback_tracing_kinds(NULL, NULL), INVALID_ARGUMENT);
    OK(rocprofiler_iterate_callback_tracing_kinds(stop_at_once, &visits));
    EQUAL(visits, 1);
    FAILS(rocprofiler_iterate_callback_tracing_kind_operation_args((callback_record){.kind = 999}, NULL, 1, NULL), KIND_NOT_FOUND);
    FAILS(rocprofiler_iterate_buffer_tracing_record_args((rocprofiler_record_header_t){0}, NULL, NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_get_timestamp(NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_get_thread_id(NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_get_version_triplet(NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_is_initialized(NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_is_finalized(NULL), INVALID_ARGUMENT);
    REQUIRE(rocprofiler_get_status_name(999) == NULL && rocprofiler_get_status_string(-1) == NULL);
}

static struct buffered buffered;
static uint64_t received;

TRACING_CALLBACK(ignore) {}
BUFFER_CALLBACK(count_records) { received += count; }

static void configure_badly(void) {
    const rocprofiler_buffer_policy_t lossless = ROCPROFILER_BUFFER_POLICY_LOSSLESS;
    const rocprofiler_callback_tracing_kind_t markers = ROCPROFILER_CALLBACK_TRACING_MARKER_CORE_API;
    buffered = buffer_markers(4096, count_records);
    rocprofiler_context_id_t context = buffered.context, none = {0};
    rocprofiler_buffer_id_t buffer = {0};
    rocprofiler_tracing_operation_t operation = -1;

    FAILS(rocprofiler_create_context(NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_create_context(&context), CONTEXT_ID_NOT_ZERO);
    FAILS(rocprofiler_create_buffer(context, 0, 0, lossless, count_records, NULL, &buffer), INVALID_ARGUMENT);
    FAILS(rocprofiler_create_buffer(context, SIZE_MAX, 0, lossless, count_records, NULL, &buffer), INVALID_ARGUMENT);
    FAILS(rocprofiler_create_buffer(context, 64, 0, 99, count_records, NULL, &buffer), INVALID_ARGUMENT);
    FAILS(rocprofiler_create_buffer(context, 64, 0, lossless, count_records, NULL, NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_configure_callback_tracing_service(none, markers, NULL, 0, ignore, NULL), CONTEXT_NOT_FOUND);
    FAILS(rocprofiler_configure_callback_tracing_service(context, 0, NULL, 0, ignore, NULL), KIND_NOT_FOUND);
    FAILS(rocprofiler_configure_callback_tracing_service(context, 999, NULL, 0, ignore, NULL), KIND_NOT_FOUND);
    FAILS(rocprofiler_configure_callback_tracing_service(context, markers, NULL, 0, NULL, NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_configure_callback_tracing_service(context, markers, NULL, 1, ignore, NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_configure_callback_tracing_service(context, markers, &operation, 1, ignore, NULL), OPERATION_NOT_FOUND);
    OK(rocprofiler_configure_callback_tracing_service(context, markers, NULL, 0, ignore, NULL));
    FAILS(rocprofiler_configure_callback_tracing_service(context, markers, NULL, 0, ignore, NULL), SERVICE_ALREADY_CONFIGURED);
    FAILS(rocprofiler_configure_buffer_tracing_service(context, ROCPROFILER_BUFFER_TRACING_MARKER_NAME_API, NULL, 0, buffer), BUFFER_NOT_FOUND);
    FAILS(rocprofiler_configure_buffer_tracing_service(context, ROCPROFILER_BUFFER_TRACING_MARKER_CORE_API, NULL, 0, buffered.buffer), SERVICE_ALREADY_CONFIGURED);
    FAILS(rocprofiler_assign_callback_thread(buffered.buffer, (rocprofiler_callback_thread_t){9}), THREAD_NOT_FOUND);
    FAILS(rocprofiler_create_callback_thread(NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_configure_external_correlation_id_request_service(context, NULL, 0, NULL, NULL), INVALID_ARGUMENT);

    FAILS(rocprofiler_configure_callback_tracing_service(context, ROCPROFILER_CALLBACK_TRACING_HIPFILE_API, NULL, 0, ignore, NULL), NOT_IMPLEMENTED);
    FAILS(rocprofiler_configure_buffer_dispatch_counting_service(context, buffered.buffer, NULL, NULL), INVALID_ARGUMENT);
    FAILS(rocprofiler_configure_pc_sampling_service(context, (rocprofiler_agent_id_t){0}, 0, 0, 1, buffered.buffer, 0), NOT_IMPLEMENTED);
}

static void bad_configuration_gets_a_status_and_tracing_goes_on(void) {
    rocprofiler_context_id_t fresh = {0};
    FAILS(rocprofiler_create_context(&fresh), CONFIGURATION_LOCKED);
    start_tool(configure_badly, NULL);
    FAILS(rocprofiler_create_context(&fresh), CONFIGURATION_LOCKED);
    FAILS(rocprofiler_configure_buffer_tracing_service(buffered.context, ROCPROFILER_BUFFER_TRACING_MARKER_NAME_API, NULL, 0, buffered.buffer), CONFIGURATION_LOCKED);

    const uint64_t stale[] = {0, 1, UINT64_MAX, buffered.context.handle + 1, buffered.buffer.handle + 1};
    for (size_t i = 0; i < COUNT(stale); i++) {
        rocprofiler_context_id_t context = {stale[i]};
        int valid = 1;
        FAILS(rocprofiler_start_context(context), CONTEXT_NOT_FOUND);
        FAILS(rocprofiler_stop_context(context), CONTEXT_NOT_FOUND);
        FAILS(rocprofiler_context_is_valid(context, &valid), CONTEXT_NOT_FOUND);
        EQUAL(valid, 0);
        FAILS(rocprofiler_pop_external_correlation_id(context, gettid(), NULL), CONTEXT_NOT_FOUND);
        FAILS(rocprofiler_flush_buffer((rocprofiler_buffer_id_t){stale[i]}), BUFFER_NOT_FOUND);
    }
    FAILS(rocprofiler_push_external_correlation_id(buffered.context, 0, (rocprofiler_user_data_t){0}), INVALID_ARGUMENT);
    EQUAL(roctxRangePop(), -1);
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(received, 1);
}

static void quiet_mark(const char* message UNUSED) {}
static int quiet_push(const char* message UNUSED) { return 0; }
static void trace_markers(void) { buffered = buffer_markers(4096, count_records); }

static void only_the_part_that_a_table_covers_is_wrapped(void) {
    static roctxCoreApiTable_t core = {.size = 16, .roctxMarkA_fn = quiet_mark, .roctxRangePushA_fn = quiet_push};
    static uint64_t empty = 8;
    void* tables[] = {&core, &empty, &empty};
    start_tool(trace_markers, NULL);
    REQUIRE(rocprofiler_set_api_table(NULL, 0, 0, tables, 3) != 0);
    REQUIRE(rocprofiler_set_api_table("roctx", 0, 0, NULL, 3) != 0);
    REQUIRE(rocprofiler_set_api_table("unknown", 0, 0, tables, 3) != 0);
    REQUIRE(rocprofiler_set_api_table("roctx", 0, 0, tables, 2) != 0);
    for (int instance = 0; instance < 2; instance++) EQUAL(rocprofiler_set_api_table("roctx", 0, instance, tables, 3), 0);
    REQUIRE(core.roctxRangePushA_fn == quiet_push);
    core.roctxMarkA_fn("once");
    OK(rocprofiler_flush_buffer(buffered.buffer));
    EQUAL(received, 1);
}

SCENARIOS(SCENARIO(versions_and_time),
          SCENARIO(list_names),
          SCENARIO(bad_queries_get_a_status),
          SCENARIO(bad_configuration_gets_a_status_and_tracing_goes_on),
          SCENARIO(only_the_part_that_a_table_covers_is_wrapped))
