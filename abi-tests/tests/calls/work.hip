// Calls each function that its arguments name once, and doesn't wait in between. For each it prints
// the result and the numbers of the streams that should get work, or "absent" if this HIP lacks it.
// Functions are found by name, so that one source serves every version of HIP's headers.
#include <dlfcn.h>
#include <hip/hip_runtime.h>

#include <cstdio>
#include <functional>
#include <map>
#include <string>

#include "../vgpu/require.h"

#define HIP(call) REQUIRE((call) == hipSuccess)

// Rows of this size make a copy large enough for a copy engine.
constexpr size_t WIDTH = 4096, HEIGHT = 512, BYTES = WIDTH * HEIGHT, ZERO = 0, ONE = 1;
constexpr auto H2D = hipMemcpyHostToDevice, D2H = hipMemcpyDeviceToHost, D2D = hipMemcpyDeviceToDevice;
constexpr void *NONE = nullptr;

__global__ void idle() {}
__device__ char variable[BYTES];

// Streams are numbered as they are first seen.
enum { NULL_STREAM, THREAD_STREAM, FIRST_STREAM, SECOND_STREAM, OTHER_GPUS_STREAM };

static hipStream_t streams[5];
static char *host, *device, *other_device;
static hipArray_t arrays[2], rows[2];
static hipFunction_t functions[2];
static hipGraphExec_t graph;

// The case that is running.
static std::string name;
static int number;
static std::string expected;

static bool is_per_thread() { return name.find("_spt") != std::string::npos; }

// The stream to pass. A call that doesn't ask for it uses the default one.
static hipStream_t stream() {
    if (is_per_thread()) return nullptr;
    expected = std::to_string(number);
    return streams[number];
}

template <class... Arguments> static hipError_t call(Arguments... arguments) {
    return reinterpret_cast<hipError_t (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name.c_str()))(arguments...);
}

// A function and its Async twin differ only in a last argument.
template <class... Arguments> static hipError_t either(Arguments... arguments) {
    return name.find("Async") == std::string::npos ? call(arguments...) : call(arguments..., stream());
}

static hipPitchedPtr pitched(void *memory) { return make_hipPitchedPtr(memory, WIDTH, WIDTH, HEIGHT); }
static hipExtent extent() { return make_hipExtent(WIDTH, HEIGHT, 1); }

template <class Copy> static Copy upload() {
    Copy copy = {};
    copy.srcMemoryType = hipMemoryTypeHost, copy.srcHost = host, copy.srcPitch = WIDTH;
    copy.dstMemoryType = hipMemoryTypeDevice, copy.dstDevice = device, copy.dstPitch = WIDTH;
    copy.WidthInBytes = WIDTH, copy.Height = HEIGHT;
    return copy;
}

static hipError_t copy_2d() {
    auto copy = upload<hip_Memcpy2D>();
    return either(&copy);
}

// The second GPU comes first, so that the order of the list counts and not that of the GPUs.
static hipError_t on_both_gpus() {
    hipLaunchParams list[] = {{(void *)idle, 1, 64, nullptr, 0, streams[OTHER_GPUS_STREAM]},
                              {(void *)idle, 1, 64, nullptr, 0, stream()}};
    expected = std::to_string(OTHER_GPUS_STREAM) + " " + expected;
    if (name.find("Module") == std::string::npos) return call(list, 2, 0);
    hipFunctionLaunchParams by_function[] = {{functions[1], 1, 1, 1, 64, 1, 1, 0, list[0].stream, nullptr},
                                             {functions[0], 1, 1, 1, 64, 1, 1, 0, list[1].stream, nullptr}};
    return call(by_function, 2, 0);
}

// hipLaunchConfig_t and HIP_LAUNCH_CONFIG have this layout.
static hipError_t by_config(void *kernel) {
    struct {
        dim3 grid, block;
        size_t shared;
        hipStream_t stream;
        void *attributes;
        unsigned count;
    } config = {1, 64, 0, stream(), nullptr, 0};
    return call(&config, kernel, NONE, NONE);
}

// By the function's name without "Async" and "_spt".
#define CASE(function, ...) {#function, []() -> hipError_t { return __VA_ARGS__; }}
static const std::map<std::string, std::function<hipError_t()>> cases = {
    CASE(hipLaunchKernel, call((void *)idle, dim3(1), dim3(64), NONE, ZERO, stream())),
    CASE(hipExtLaunchKernel, call((void *)idle, dim3(1), dim3(64), NONE, ZERO, stream(), NONE, NONE, 0)),
    CASE(hipLaunchCooperativeKernel, call((void *)idle, dim3(1), dim3(64), NONE, 0, stream())),
    CASE(hipLaunchByPtr, hipConfigureCall(1, 64, 0, stream()) ? hipErrorUnknown : call((void *)idle)),
    CASE(hipLaunchKernelExC, by_config((void *)idle)),
    CASE(hipDrvLaunchKernelEx, by_config(functions[0])),
    CASE(hipModuleLaunchKernel, call(functions[0], 1, 1, 1, 64, 1, 1, 0, stream(), NONE, NONE)),
    CASE(hipModuleLaunchCooperativeKernel, call(functions[0], 1, 1, 1, 64, 1, 1, 0, stream(), NONE)),
    CASE(hipExtModuleLaunchKernel, call(functions[0], 64, 1, 1, 64, 1, 1, ZERO, stream(), NONE, NONE, NONE, NONE, 0)),
    CASE(hipHccModuleLaunchKernel, call(functions[0], 64, 1, 1, 64, 1, 1, ZERO, stream(), NONE, NONE, NONE, NONE)),
    CASE(hipExtLaunchMultiKernelMultiDevice, on_both_gpus()),
    CASE(hipLaunchCooperativeKernelMultiDevice, on_both_gpus()),
    CASE(hipModuleLaunchCooperativeKernelMultiDevice, on_both_gpus()),
    CASE(hipGraphLaunch, call(graph, stream())),

    CASE(hipMemcpy, either(device, host, BYTES, H2D)),
    CASE(hipMemcpyWithStream, call(host, device, BYTES, D2H, stream())),
    CASE(hipMemcpyHtoD, either(device, host, BYTES)),
    CASE(hipMemcpyDtoH, either(host, device, BYTES)),
    CASE(hipMemcpyDtoD, either(device + BYTES, device, BYTES)),
    CASE(hipMemcpyPeer, either(other_device, 1, device, 0, BYTES)),
    CASE(hipMemcpyToSymbol, either(&variable, host, BYTES, ZERO, H2D)),
    CASE(hipMemcpyFromSymbol, either(host, &variable, BYTES, ZERO, D2H)),
    CASE(hipMemcpy2D, either(device, WIDTH, host, WIDTH, WIDTH / 2, HEIGHT, H2D)),
    CASE(hipMemcpyParam2D, copy_2d()),
    CASE(hipDrvMemcpy2DUnaligned, copy_2d()),
    {"hipDrvMemcpy3D", [] {
        auto copy = upload<HIP_MEMCPY3D>();
        copy.srcHeight = copy.dstHeight = HEIGHT, copy.Depth = 1;
        return either(&copy);
    }},
    {"hipMemcpy3D", [] {
        hipMemcpy3DParms copy = {nullptr, {}, pitched(host), nullptr, {}, pitched(device), extent(), H2D};
        return either(&copy);
    }},
#if HIP_VERSION_MAJOR >= 7
    {"hipMemcpy3DPeer", [] {
        hipMemcpy3DPeerParms copy = {nullptr, {}, pitched(device), 0, nullptr, {}, pitched(other_device), 1, extent()};
        return either(&copy);
    }},
    {"hipMemcpyBatch", [] {
        void *to[] = {device, device + BYTES}, *from[] = {host, device};
        size_t sizes[] = {BYTES, BYTES}, failed;
        return either(to, from, sizes, size_t{2}, NONE, NONE, ZERO, &failed);
    }},
    {"hipMemcpy3DBatch", [] {
        hipMemcpy3DBatchOp copy = {};
        copy.src.type = copy.dst.type = hipMemcpyOperandTypePointer;
        copy.src.op.ptr = {host, WIDTH, HEIGHT, {}}, copy.dst.op.ptr = {device, WIDTH, HEIGHT, {}};
        copy.extent = extent(), copy.srcAccessOrder = hipMemcpySrcAccessOrderStream;
        size_t failed;
        return either(ONE, &copy, &failed, ZERO);
    }},
#endif

    CASE(hipMemcpyToArray, call(rows[0], ZERO, ZERO, host, WIDTH, H2D)),
    CASE(hipMemcpyFromArray, call(host, rows[0], ZERO, ZERO, WIDTH, D2H)),
    CASE(hipMemcpyHtoA, either(rows[0], ZERO, host, WIDTH)),
    CASE(hipMemcpyAtoH, either(host, rows[0], ZERO, WIDTH)),
    CASE(hipMemcpyDtoA, call(rows[0], ZERO, device, WIDTH)),
    CASE(hipMemcpyAtoD, call(device, rows[0], ZERO, WIDTH)),
    CASE(hipMemcpyAtoA, call(rows[1], ZERO, rows[0], ZERO, WIDTH)),
    CASE(hipMemcpy2DToArray, either(arrays[0], ZERO, ZERO, host, WIDTH, WIDTH, HEIGHT, H2D)),
    CASE(hipMemcpy2DFromArray, either(host, WIDTH, arrays[0], ZERO, ZERO, WIDTH, HEIGHT, D2H)),
    CASE(hipMemcpy2DArrayToArray, call(arrays[1], ZERO, ZERO, arrays[0], ZERO, ZERO, WIDTH, HEIGHT, D2D)),

    CASE(hipMemset, either(device, 1, BYTES)),
    CASE(hipMemsetD8, either(device, 1, WIDTH)),
    CASE(hipMemsetD16, either(device, 1, WIDTH)),
    CASE(hipMemsetD32, either(device, 1, WIDTH)),
    CASE(hipMemset2D, either(device, WIDTH, 1, WIDTH, HEIGHT)),
    CASE(hipMemset3D, either(pitched(device), 1, extent())),
    CASE(hipMemsetD2D8, either(device, WIDTH, 1, WIDTH / 4, ONE)),
    CASE(hipMemsetD2D16, either(device, WIDTH, 1, WIDTH / 4, ONE)),
    CASE(hipMemsetD2D32, either(device, WIDTH, 1, WIDTH / 4, ONE)),
};

static void set_up() {
    HIP(hipStreamSynchronize(hipStreamPerThread));
    HIP(hipStreamCreate(&streams[FIRST_STREAM]));
    HIP(hipStreamCreate(&streams[SECOND_STREAM]));
    HIP(hipSetDevice(1));
    HIP(hipStreamCreate(&streams[OTHER_GPUS_STREAM]));
    HIP(hipMalloc(&other_device, BYTES));
    HIP(hipGetFuncBySymbol(&functions[1], (void *)idle));
    HIP(hipSetDevice(0));
    HIP(hipGetFuncBySymbol(&functions[0], (void *)idle));
    HIP(hipMalloc(&device, 2 * BYTES));
    HIP(hipHostMalloc(&host, BYTES));

    auto format = hipCreateChannelDesc<unsigned char>();
    for (int each : {0, 1}) {
        HIP(hipMallocArray(&arrays[each], &format, WIDTH, HEIGHT));
        HIP(hipMallocArray(&rows[each], &format, WIDTH));
    }

    hipGraph_t nodes;
    hipGraphNode_t copy, kernel;
    hipKernelNodeParams launch = {64, nullptr, (void *)idle, 1, nullptr, 0};
    HIP(hipGraphCreate(&nodes, 0));
    HIP(hipGraphAddMemcpyNode1D(&copy, nodes, nullptr, 0, device, host, BYTES, H2D));
    HIP(hipGraphAddKernelNode(&kernel, nodes, &copy, 1, &launch));
    HIP(hipGraphInstantiate(&graph, nodes, nullptr, nullptr, 0));
}

int main(int count, char **names) {
    void *hip = dlopen("libamdhip64.so", RTLD_LAZY);
    set_up();
    for (int index = 1; index < count; ++index) {
        std::string plain = name = names[index];
        for (std::string part : {"Async", "_spt"})
            if (size_t at = plain.find(part); at != std::string::npos) plain.erase(at, part.size());
        if (!dlsym(hip, name.c_str())) {
            std::printf("%s absent\n", name.c_str());
            continue;
        }
        REQUIRE(cases.count(plain) || !std::printf("%s has no case\n", name.c_str()));
        number = index / 2 % 2 ? FIRST_STREAM : SECOND_STREAM;
        expected = std::to_string(is_per_thread() ? THREAD_STREAM : NULL_STREAM);
        hipError_t result = cases.at(plain)();
        std::printf("%s %d %s\n", name.c_str(), result, expected.c_str());
    }
    for (int gpu : {1, 0}) {
        HIP(hipSetDevice(gpu));
        HIP(hipDeviceSynchronize());
    }
}
