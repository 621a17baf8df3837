// Names functions and walks buffers with the real library, REAL_CUPTI, which does that much without a driver.
#define _GNU_SOURCE
#include "stand_in.h"

#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static __typeof__(cuptiActivityGetNextRecord)* real_next_record;
static __typeof__(cuptiGetCallbackName)* real_callback_name;
static __typeof__(cuptiGetResultString)* real_result_string;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc clock_ns;
static CUpti_CallbackFunc subscriber;
static bool enabled[CUPTI_ACTIVITY_KIND_COUNT], subscribed[3][2048], has_system_ids;
static uint8_t* buffer;
static size_t capacity, used;
static _Atomic size_t dropped, flushes;
static _Atomic long spent;
static __thread uint64_t external_ids[CUPTI_EXTERNAL_CORRELATION_KIND_SIZE][64];
static __thread int external_depths[CUPTI_EXTERNAL_CORRELATION_KIND_SIZE];

void inject(void) {
    void* real = dlopen(REAL_CUPTI, RTLD_LAZY | RTLD_DEEPBIND);
    assert(real);
    real_next_record = dlsym(real, "cuptiActivityGetNextRecord");
    real_callback_name = dlsym(real, "cuptiGetCallbackName");
    real_result_string = dlsym(real, "cuptiGetResultString");
    void* tool = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    int (*initialize)(void) = tool ? dlsym(tool, "InitializeInjection") : NULL;
    assert(!initialize || initialize() == 1);
}

uint64_t cupti_now(void) {
    return clock_ns ? clock_ns() : 1;
}

void deliver(void) {
    pthread_mutex_lock(&lock);
    if (buffer) {
        uint64_t start = cupti_now();
        complete(NULL, 0, buffer, capacity, used);
        spent += cupti_now() - start;
    }
    buffer = NULL;
    capacity = used = 0;
    pthread_mutex_unlock(&lock);
}

void emit(const void* record, size_t size) {
    if (!enabled[((const CUpti_Activity*)record)->kind]) return;
    pthread_mutex_lock(&lock);
    if (used + size > capacity) {
        size_t limit;
        deliver();
        request(&buffer, &capacity, &limit);
        assert((uintptr_t)buffer % 8 == 0);
    }
    memcpy(buffer + used, record, size);
    used += size;
    pthread_mutex_unlock(&lock);
}

static void tell_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId function, uint32_t correlation) {
    if (!subscribed[domain][function]) return;
    uint64_t word = -1;
    CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER, .correlationId = correlation, .correlationData = &word};
    subscriber(NULL, domain, function, &data);
    data.callbackSite = CUPTI_API_EXIT;
    subscriber(NULL, domain, function, &data);
}

void emit_call(CUpti_ActivityKind kind, CUpti_CallbackId function, uint32_t correlation) {
    bool is_driver = kind == CUPTI_ACTIVITY_KIND_DRIVER;
    tell_subscriber(is_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API, function, correlation);
    for (int external = 0; external < CUPTI_EXTERNAL_CORRELATION_KIND_SIZE; external++)
        if (external_depths[external] > 0)
            EMIT(CUpti_ActivityExternalCorrelation, .kind = CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
                 .externalKind = external, .externalId = external_ids[external][external_depths[external] - 1],
                 .correlationId = correlation);
    uint64_t start = cupti_now();
    while (clock_ns && cupti_now() < start + 1000) {}
    EMIT(CUpti_ActivityAPI, .kind = kind, .cbid = function, .start = start, .end = start + 1000,
         .threadId = has_system_ids ? (uint32_t)gettid() : (uint32_t)pthread_self(), .correlationId = correlation);
}

void enable_unasked(CUpti_ActivityKind kind) {
    enabled[kind] = true;
}

void call_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId function) {
    tell_subscriber(domain, function, 0);
}

void drop_records(size_t count) {
    dropped += count;
}

void wait_for_flush(void) {
    for (size_t before = flushes; flushes < before + 2;) usleep(1000);
}

long tool_ns(void) {
    return spent;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* records, size_t size, CUpti_Activity** record) {
    return real_next_record(records, size, record);
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t function, const char** name) {
    return real_callback_name(domain, function, name);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
    return real_result_string(result, text);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data) {
    if (subscriber) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = callback;
    *handle = data;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle handle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId function) {
    (void)handle;
    subscribed[domain][function] = on;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    has_system_ids = type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc callback) {
    clock_ns = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
    request = requested;
    complete = completed;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    assert(clock_ns && request && kind != CUPTI_ACTIVITY_KIND_KERNEL);
    enabled[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    (void)flags;
    deliver();
    flushes++;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t* count) {
    (void)context, (void)stream;
    dropped -= *count = dropped;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind, uint64_t id) {
    external_ids[kind][external_depths[kind]++] = id;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind, uint64_t* id) {
    assert(external_depths[kind] > 0);
    *id = external_ids[kind][--external_depths[kind]];
    return CUPTI_SUCCESS;
}
