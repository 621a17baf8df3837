// A libcuda.so.1 with the functions that hardware.c calls. They make records as NVIDIA's manual describes them.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#include "stand_in.h"

static uint32_t correlation;

#define CALLED(function) emit_call(DRIVER(function), ++correlation)
#define WORK(type, ...)                                                                                 \
    do {                                                                                                \
        uint64_t now = cupti_now();                                                                     \
        EMIT(type, .start = now, .end = now + 1, .streamId = 7, .correlationId = correlation, __VA_ARGS__); \
    } while (0)

CUresult cuInit(unsigned flags) {
    inject();
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    CALLED(cuDeviceGet);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    CALLED(cuDevicePrimaryCtxRetain);
    *context = (CUcontext)&correlation;
    return device ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    CALLED(cuCtxSetCurrent);
    return context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

// The test gives the file to NVIDIA's assembler.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    CALLED(cuModuleLoadData);
    FILE* file = fopen("module.ptx", "w");
    fputs(image, file);
    fclose(file);
    *module = (CUmodule)image;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    CALLED(cuModuleGetFunction);
    *function = (CUfunction)name;
    return strstr((const char*)module, name) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
    CALLED(cuMemAlloc_v2);
    *memory = (CUdeviceptr)malloc(bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
    CALLED(cuMemcpyHtoD_v2);
    memcpy((void*)to, from, bytes);
    WORK(CUpti_ActivityMemcpy6, .kind = CUPTI_ACTIVITY_KIND_MEMCPY, .bytes = bytes,
         .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
    CALLED(cuMemcpyDtoH_v2);
    memcpy(to, (void*)from, bytes);
    WORK(CUpti_ActivityMemcpy6, .kind = CUPTI_ACTIVITY_KIND_MEMCPY, .bytes = bytes,
         .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t bytes) {
    CALLED(cuMemsetD8_v2);
    memset((void*)to, value, bytes);
    WORK(CUpti_ActivityMemset4, .kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = bytes);
    return CUDA_SUCCESS;
}

// It does what hardware.c's kernel would.
CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                        unsigned blockY, unsigned blockZ, unsigned shared, CUstream stream, void** arguments,
                        void** extra) {
    CALLED(cuLaunchKernel);
    **(unsigned**)arguments[0] += gridX * gridY * gridZ * blockX * blockY * blockZ;
    WORK(Kernel, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = (const char*)function, .gridX = gridX,
         .gridY = gridY, .gridZ = gridZ, .blockX = blockX, .blockY = blockY, .blockZ = blockZ,
         .dynamicSharedMemory = shared);
    return stream || extra ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    CALLED(cuCtxSynchronize);
    return CUDA_SUCCESS;
}
