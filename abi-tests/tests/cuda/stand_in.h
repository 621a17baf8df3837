// A libcupti without a GPU: the program makes up the records, in the structures of NVIDIA's headers.
#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

#if CUDA_VERSION >= 13000
typedef CUpti_ActivityKernel10 Kernel;
#else
typedef CUpti_ActivityKernel9 Kernel;
#endif

#define RUNTIME(name) CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_##name
#define DRIVER(name) CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_##name
#define EMIT(type, ...) emit(&(type){__VA_ARGS__}, sizeof(type))

// Does what CUDA's driver does when it initialises.
void inject(void);
// By the clock that CUPTI was given.
uint64_t cupti_now(void);
// Adds a record, if its kind is enabled.
void emit(const void* record, size_t size);
void enable_unasked(CUpti_ActivityKind kind);
// Adds the records of a call by this thread, which takes a microsecond.
void emit_call(CUpti_ActivityKind kind, CUpti_CallbackId function, uint32_t correlation);
void call_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId function);
void drop_records(size_t count);
void deliver(void);
void wait_for_flush(void);
// The time that the tool has spent on buffers.
long tool_ns(void);
