// Prints a line for each callback and record. SUBSCRIBE is a list of words:
//   callback:KIND[:OPERATION,...]  buffer:KIND[:OPERATION,...]
//   requests   answers external id requests for HSA's core API with 1000 + the internal id
//   tables     watches every table, and wraps hsa_signal_create
//   stopped    doesn't start the context
//   late       waits for tool_configure_now
#define _GNU_SOURCE
#include "tool.h"

#include <inttypes.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <string.h>
#include <unistd.h>

#define CALL(call) REQUIRE((call) == ROCPROFILER_STATUS_SUCCESS)

static rocprofiler_context_id_t context;
static rocprofiler_buffer_id_t buffer;
void (*tool_hook)(const char *, int);

static void begin_line(const char *channel, const char *kind, const char *operation, int phase,
                       rocprofiler_correlation_id_t id, uint64_t thread) {
    flockfile(stdout);
    printf("%s\t%s\t%s\t%d\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64, channel, kind, operation,
           phase, id.internal, id.ancestor, id.external.value, thread);
}

static void field(const char *name, uint64_t value) { printf("\t%s=%" PRIu64, name, value); }

static void address(const char *name, const void *value) {
    printf("\t%s=%#" PRIxPTR, name, (uintptr_t)value);
}

static void end_line(void) {
    putchar('\n');
    funlockfile(stdout);
}

void note(const char *name, const void *value) {
    begin_line("note", "", name, 0, (rocprofiler_correlation_id_t){0}, (uint64_t)gettid());
    address("value", value);
    end_line();
}

static int print_argument(int32_t indirections, const char *type, const char *name, const char *text,
                          int32_t dereferences) {
    printf("\t%s=%s\t%s.type=%s %d %d", name, text, name, type, indirections, dereferences);
    return 0;
}

static int callback_argument(rocprofiler_callback_tracing_kind_t kind, int32_t operation, uint32_t index,
                             const void *value, int32_t indirections, const char *type, const char *name,
                             const char *text, int32_t dereferences, void *count) {
    REQUIRE(kind && operation >= 0 && value && index == (*(uint32_t *)count)++);
    return print_argument(indirections, type, name, text, dereferences);
}

static int buffer_argument(rocprofiler_buffer_tracing_kind_t kind, int32_t operation, uint32_t index,
                           const void *value, int32_t indirections, const char *type, const char *name,
                           const char *text, void *count) {
    REQUIRE(kind && operation >= 0 && value && index == (*(uint32_t *)count)++);
    return print_argument(indirections, type, name, text, 0);
}

// Reads a few arguments as a client would, through the header's own unions.
static void print_hip(int32_t operation, const rocprofiler_hip_api_args_t *args,
                      const rocprofiler_hip_api_retval_t *result) {
    switch (operation) {
    case ROCPROFILER_HIP_RUNTIME_API_ID_hipCreateChannelDesc:
        return field("result", (uint64_t)result->hipChannelFormatDesc_retval.w);
    case ROCPROFILER_HIP_RUNTIME_API_ID_hipGetErrorName:
        printf("\tresult=%s", result->const_charp_retval ? result->const_charp_retval : "");
        return;
    case ROCPROFILER_HIP_RUNTIME_API_ID_hipLaunchKernel:
        field("typed", args->hipLaunchKernel.numBlocks.y * 1000 + args->hipLaunchKernel.sharedMemBytes);
        break;
    }
    field("result", result->hipError_t_retval);
}

static void print_payload(rocprofiler_callback_tracing_record_t record) {
#define PAYLOAD(name) ((rocprofiler_callback_tracing_##name##_data_t *)record.payload)
    switch (record.kind) {
    case ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API:
        return print_hip(record.operation, &PAYLOAD(hip_api)->args, &PAYLOAD(hip_api)->retval);
    case ROCPROFILER_CALLBACK_TRACING_HSA_CORE_API:
    case ROCPROFILER_CALLBACK_TRACING_HSA_AMD_EXT_API:
    case ROCPROFILER_CALLBACK_TRACING_HSA_IMAGE_EXT_API:
    case ROCPROFILER_CALLBACK_TRACING_HSA_FINALIZE_EXT_API:
        return field("result", PAYLOAD(hsa_api)->retval.uint64_t_retval);
    case ROCPROFILER_CALLBACK_TRACING_RCCL_API:
        return field("result", (uint32_t)PAYLOAD(rccl_api)->retval.ncclResult_t_retval);
    case ROCPROFILER_CALLBACK_TRACING_ROCDECODE_API:
        return field("result", (uint32_t)PAYLOAD(rocdecode_api)->retval.rocDecStatus_retval);
    case ROCPROFILER_CALLBACK_TRACING_ROCJPEG_API:
        return field("result", (uint32_t)PAYLOAD(rocjpeg_api)->retval.rocJpegStatus_retval);
    case ROCPROFILER_CALLBACK_TRACING_HIP_STREAM:
        field("number", PAYLOAD(hip_stream)->stream_id.handle);
        return address("handle", PAYLOAD(hip_stream)->stream_value.ptr);
    case ROCPROFILER_CALLBACK_TRACING_HIP_GRAPH:
        field("number", PAYLOAD(hip_graph)->graph_exec_id.handle);
        return address("handle", PAYLOAD(hip_graph)->graph_exec_value.ptr);
    case ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION:
        return field("version", PAYLOAD(runtime_initialization)->version);
    default:
        return;
    }
}

static void on_callback(rocprofiler_callback_tracing_record_t record, rocprofiler_user_data_t *data,
                        void *unused) {
    (void)unused;
    const char *kind, *operation;
    CALL(rocprofiler_query_callback_tracing_kind_name(record.kind, &kind, NULL));
    CALL(rocprofiler_query_callback_tracing_kind_operation_name(record.kind, record.operation, &operation, NULL));
    if (tool_hook) tool_hook(operation, record.phase);

    int exiting = record.phase == ROCPROFILER_CALLBACK_PHASE_EXIT;
    REQUIRE(data->value == (exiting ? record.correlation_id.internal + 1 : 0));
    data->value = record.correlation_id.internal + 1;

    begin_line("callback", kind, operation, record.phase, record.correlation_id, record.thread_id);
    field("bytes", *(uint64_t *)record.payload);
    print_payload(record);
    uint32_t count = 0;
    rocprofiler_iterate_callback_tracing_kind_operation_args(record, callback_argument, exiting, &count);
    end_line();
}

static void print_record(rocprofiler_record_header_t *header) {
#define RECORD(name) ((rocprofiler_buffer_tracing_##name##_record_t *)header->payload)
    const char *kind, *operation = "";
    CALL(rocprofiler_query_buffer_tracing_kind_name(header->kind, &kind, NULL));
    rocprofiler_correlation_id_t id = {0};
    if (header->kind == ROCPROFILER_BUFFER_TRACING_CORRELATION_ID_RETIREMENT) {
        id.internal = RECORD(correlation_id_retirement)->internal_correlation_id;
        return begin_line("buffer", kind, operation, 0, id, 0);
    }
    CALL(rocprofiler_query_buffer_tracing_kind_operation_name(header->kind, RECORD(hip_api)->operation,
                                                              &operation, NULL));
    if (header->kind == ROCPROFILER_BUFFER_TRACING_KERNEL_DISPATCH) {
        id.internal = RECORD(kernel_dispatch)->correlation_id.internal;
        return begin_line("buffer", kind, operation, 0, id, RECORD(kernel_dispatch)->thread_id);
    }
    id = RECORD(hip_api)->correlation_id;
    if (header->kind == ROCPROFILER_BUFFER_TRACING_HIP_GRAPH) {
        begin_line("buffer", kind, operation, 0, id, RECORD(hip_graph)->thread_id);
        field("start", RECORD(hip_graph)->start_timestamp);
        field("end", RECORD(hip_graph)->end_timestamp);
        field("number", RECORD(hip_graph)->graph_exec_id.handle);
        field("agent", RECORD(hip_graph)->agent_id.handle);
        return field("dispatches", RECORD(hip_graph)->kernel_dispatch_count);
    }
    begin_line("buffer", kind, operation, 0, id, RECORD(hip_api)->thread_id);
    field("bytes", RECORD(hip_api)->size);
    field("start", RECORD(hip_api)->start_timestamp);
    field("end", RECORD(hip_api)->end_timestamp);
    if (header->kind == ROCPROFILER_BUFFER_TRACING_HIP_RUNTIME_API_EXT)
        print_hip(RECORD(hip_api_ext)->operation, &RECORD(hip_api_ext)->args, &RECORD(hip_api_ext)->retval);
    uint32_t count = 0;
    rocprofiler_iterate_buffer_tracing_record_args(*header, buffer_argument, &count);
}

static void on_records(rocprofiler_context_id_t from, rocprofiler_buffer_id_t flushed,
                       rocprofiler_record_header_t **headers, size_t count, void *unused, uint64_t drops) {
    (void)from, (void)flushed, (void)unused;
    REQUIRE(drops == 0);
    for (size_t index = 0; index < count; ++index) {
        print_record(headers[index]);
        end_line();
    }
}

static int on_request(uint64_t thread, rocprofiler_context_id_t from,
                      rocprofiler_external_correlation_id_request_kind_t kind, int32_t operation,
                      uint64_t internal, rocprofiler_user_data_t *external, void *unused) {
    (void)from, (void)operation, (void)unused;
    REQUIRE(thread == (uint64_t)gettid() && kind == ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HSA_CORE_API);
    external->value = 1000 + internal;
    return 0;
}

typedef hsa_status_t create_signal(hsa_signal_value_t, uint32_t, const hsa_agent_t *, hsa_signal_t *);
static create_signal *next_create_signal;

static hsa_status_t own_create_signal(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *agents,
                                      hsa_signal_t *signal) {
    note("own wrapper", (void *)value);
    return next_create_signal(value, count, agents, signal);
}

static void on_table(rocprofiler_intercept_table_t kind, uint64_t version, uint64_t instance, void **tables,
                     uint64_t count, void *unused) {
    (void)version, (void)instance, (void)unused;
    REQUIRE(count == 1);
    note("table", (void *)kind);
    if (kind != ROCPROFILER_HSA_TABLE) return;
    // Two words of version come first, in the root table and in the core table that it points to.
    create_signal **slots = ((create_signal ***)tables[0])[2] + 2;
    next_create_signal = slots[ROCPROFILER_HSA_CORE_API_ID_hsa_signal_create];
    slots[ROCPROFILER_HSA_CORE_API_ID_hsa_signal_create] = own_create_signal;
}

static const char *name_of(int is_buffer, int kind, int operation) {
    const char *name = "";
    if (is_buffer && operation < 0) rocprofiler_query_buffer_tracing_kind_name(kind, &name, NULL);
    else if (is_buffer) rocprofiler_query_buffer_tracing_kind_operation_name(kind, operation, &name, NULL);
    else if (operation < 0) rocprofiler_query_callback_tracing_kind_name(kind, &name, NULL);
    else rocprofiler_query_callback_tracing_kind_operation_name(kind, operation, &name, NULL);
    return name ? name : "";
}

static void subscribe(int is_buffer, char *words) {
    const char *wanted = strsep(&words, ":");
    int kind = 0, operations[16];
    while (strcmp(name_of(is_buffer, kind, -1), wanted)) REQUIRE(++kind < 64);
    size_t count = 0;
    for (; (wanted = strsep(&words, ",")); ++count)
        for (operations[count] = 0; strcmp(name_of(is_buffer, kind, operations[count]), wanted);)
            REQUIRE(++operations[count] < 1024);
    rocprofiler_status_t status =
        is_buffer ? rocprofiler_configure_buffer_tracing_service(context, kind, operations, count, buffer)
                  : rocprofiler_configure_callback_tracing_service(context, kind, operations, count, on_callback, NULL);
    if (status) fprintf(stderr, "refused: %s\n", rocprofiler_get_status_name(status));
}

static int is_set(const char *word) { return strstr(getenv("SUBSCRIBE"), word) != NULL; }

static int initialize(rocprofiler_client_finalize_t finalize, void *unused) {
    (void)finalize, (void)unused;
    CALL(rocprofiler_create_context(&context));
    CALL(rocprofiler_create_buffer(context, 1 << 22, 1 << 22, ROCPROFILER_BUFFER_POLICY_LOSSLESS, on_records,
                                   NULL, &buffer));
    char *words = strdupa(getenv("SUBSCRIBE"));
    for (char *word; (word = strsep(&words, " "));) {
        const char *channel = strsep(&word, ":");
        if (word) subscribe(!strcmp(channel, "buffer"), word);
    }
    rocprofiler_external_correlation_id_request_kind_t core = ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_HSA_CORE_API;
    if (is_set("requests"))
        CALL(rocprofiler_configure_external_correlation_id_request_service(context, &core, 1, on_request, NULL));
    if (!is_set("stopped")) tool_start();
    return 0;
}

static void finalize(void *unused) {
    (void)unused;
    CALL(rocprofiler_flush_buffer(buffer));
}

static rocprofiler_tool_configure_result_t *configure(uint32_t version, const char *runtime, uint32_t priority,
                                                      rocprofiler_client_id_t *client) {
    (void)version, (void)runtime, (void)priority, (void)client;
    static rocprofiler_tool_configure_result_t result = {sizeof result, initialize, finalize, NULL};
    if (is_set("tables")) CALL(rocprofiler_at_intercept_table_registration(on_table, 0, NULL));
    return &result;
}

rocprofiler_tool_configure_result_t *rocprofiler_configure(uint32_t version, const char *runtime,
                                                           uint32_t priority, rocprofiler_client_id_t *client) {
    return is_set("late") ? NULL : configure(version, runtime, priority, client);
}

void tool_configure_now(void) { CALL(rocprofiler_force_configure(configure)); }
void tool_start(void) { CALL(rocprofiler_start_context(context)); }
void tool_stop(void) { CALL(rocprofiler_stop_context(context)); }

void tool_push(uint64_t id) {
    CALL(rocprofiler_push_external_correlation_id(context, (uint64_t)gettid(), (rocprofiler_user_data_t){.value = id}));
}

void tool_pop(void) { CALL(rocprofiler_pop_external_correlation_id(context, (uint64_t)gettid(), NULL)); }
