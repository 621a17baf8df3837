// Preloaded, this makes a HIP that was built without register behave like one of AMD's: the functions
// below go through dispatch tables, which hold the real library's functions and are offered to register.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <rocprofiler-register/rocprofiler-register.h>
#include <rocprofiler-sdk/hip/api_id.h>
#include <stdint.h>
#include <stdlib.h>

#define COMPILER_FUNCTIONS(X)                                                                    \
    X(__hipPopCallConfiguration) X(__hipPushCallConfiguration) X(__hipRegisterFatBinary)         \
    X(__hipRegisterFunction) X(__hipRegisterVar) X(__hipUnregisterFatBinary)

#define RUNTIME_FUNCTIONS(X)                                                                     \
    X(hipCreateChannelDesc) X(hipDeviceGetByPCIBusId) X(hipDeviceGetName)                        \
    X(hipDeviceSynchronize) X(hipEventCreate) X(hipEventDestroy) X(hipEventRecord)               \
    X(hipEventSynchronize) X(hipExtLaunchKernel) X(hipFree) X(hipGetDevice) X(hipGetDeviceCount) \
    X(hipGetDevicePropertiesR0600) X(hipGetErrorName) X(hipGetLastError) X(hipGraphDestroy)      \
    X(hipGraphExecDestroy) X(hipGraphInstantiate) X(hipGraphInstantiateWithFlags)                \
    X(hipGraphLaunch) X(hipHostFree) X(hipHostMalloc) X(hipLaunchKernel) X(hipMalloc)            \
    X(hipMallocHost) X(hipMemcpy) X(hipMemcpyAsync) X(hipMemset) X(hipMemset3D) X(hipMemsetD8)   \
    X(hipModuleGetFunction) X(hipModuleLaunchKernel) X(hipPeekAtLastError) X(hipSetDevice)       \
    X(hipStreamBeginCapture) X(hipStreamCreate) X(hipStreamCreateWithFlags) X(hipStreamDestroy)  \
    X(hipStreamEndCapture) X(hipStreamQuery) X(hipStreamSynchronize) X(hipStreamSynchronize_spt) \
    X(hipModuleLoad) X(hipTexRefSetMipmapLevelBias)

static struct {
    uint64_t size;
    void *slots[ROCPROFILER_HIP_RUNTIME_API_ID_LAST];
} compiler = {8 + 8 * ROCPROFILER_HIP_COMPILER_API_ID_LAST, {0}}, runtime = {sizeof runtime, {0}};

// A jump passes on any arguments.
#define EXPORT(name, slot)                                                   \
    __attribute__((used)) static void **const slot_of_##name = &slot;        \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name \
            ": mov slot_of_" #name "(%rip), %r11\njmp *(%r11)\n.popsection");
#define EXPORT_COMPILER(name) EXPORT(name, compiler.slots[ROCPROFILER_HIP_COMPILER_API_ID_##name])
#define EXPORT_RUNTIME(name) EXPORT(name, runtime.slots[ROCPROFILER_HIP_RUNTIME_API_ID_##name])
COMPILER_FUNCTIONS(EXPORT_COMPILER)
RUNTIME_FUNCTIONS(EXPORT_RUNTIME)

static uint32_t version(void) { return 60000; }

static void offer(const char *name, void *table) {
    rocprofiler_register_library_indentifier_t id;
    rocprofiler_register_library_api_table(name, version, version(), &table, 1, &id);
}

__attribute__((constructor)) static void fill_and_offer(void) {
    void *hip = dlopen("libamdhip64.so", RTLD_LAZY);
#define FILL(name) if (!hip || !(*slot_of_##name = dlsym(hip, #name))) abort();
    COMPILER_FUNCTIONS(FILL)
    RUNTIME_FUNCTIONS(FILL)
    offer("hip_compiler", &compiler);
    offer("hip", &runtime);
}
