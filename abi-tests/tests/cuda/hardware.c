// A known program for a real GPU. It needs NVIDIA's driver and nothing else: the kernel is PTX.
#include <assert.h>
#include <cuda.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

// cuda.h renames functions, as in cuMemAlloc_v2.
#define QUOTED(name) #name
#define CALL(function, ...) \
    assert(((__typeof__(function)*)dlsym(driver, QUOTED(function)))(__VA_ARGS__) == CUDA_SUCCESS)

static const char PTX[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n"
    ".visible .entry count_threads(.param .u64 total) {\n"
    "  .reg .b32 %old;\n  .reg .b64 %generic, %address;\n"
    "  ld.param.u64 %generic, [total];\n"
    "  cvta.to.global.u64 %address, %generic;\n"
    "  atom.global.add.u32 %old, [%address], 1;\n"
    "  ret;\n}\n";

int main(void) {
    void* driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) return puts(dlerror()), 2;
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr memory;
    static unsigned host[1 << 18];
    CALL(cuInit, 0);
    CALL(cuDeviceGet, &device, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, device);
    CALL(cuCtxSetCurrent, context);
    CALL(cuModuleLoadData, &module, PTX);
    CALL(cuModuleGetFunction, &kernel, module, "count_threads");
    CALL(cuMemAlloc, &memory, sizeof host);
    CALL(cuMemcpyHtoD, memory, host, sizeof host);
    CALL(cuMemsetD8, memory, 0, 65536);
    for (int step = 0; step < 10; step++) {
        nvtxRangePushA("step");
        CALL(cuLaunchKernel, kernel, 4, 1, 1, 64, 1, 1, 0, NULL, (void*[]){&memory}, NULL);
        CALL(cuCtxSynchronize);
        nvtxRangePop();
    }
    CALL(cuMemcpyDtoH, host, memory, 4096);
    assert(host[0] == 10 * 4 * 64);
}
