// Takes steps as arguments. With METHOD set, it is also a tool that prints all that it gets.
#include <hip/hip_runtime.h>
#include <hsa/hsa_ext_amd.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>

#include "pc_sampling/tool.hpp"

#define HIP(call) REQUIRE((call) == hipSuccess)

__device__ __attribute__((noinline)) float scaled(float x) { return x * 1.2345f + 6.789f; }

// The virtual GPU runs these for as long as their first argument says.
extern "C" __global__ void vgpu_sleep_sum(uint64_t, float* data, int count) {
    __shared__ float partial[256];
    unsigned item = __builtin_amdgcn_workitem_id_x();
    float sum = 0;
    for (int index = item; index < count; index += 256) sum += data[index] * 3.14159f;
    partial[item] = sum;
    __builtin_amdgcn_s_barrier();
    if (item == 0) data[0] = partial[17] + partial[count & 255];
}

extern "C" __global__ void vgpu_sleep_scale(uint64_t, float* data, int count) {
    unsigned item = __builtin_amdgcn_workitem_id_x();
    if (item < unsigned(count)) data[item] = scaled(data[item]);
}

extern "C" __global__ void vgpu_wait_flag(volatile uint32_t* flag) {
    while (*flag == 0) __builtin_amdgcn_s_sleep(8);
}

// The nth launch has n workgroups, and n as its external id.
static unsigned launches;

template <class Launch>
static void numbered(Launch launch) {
    tool::push_id(++launches);
    launch(dim3(launches), dim3(100, 2));
    tool::pop_id();
}

static void run(decltype(vgpu_sleep_sum)* kernel, uint64_t nanoseconds, hipStream_t stream = nullptr) {
    numbered([&](dim3 grid, dim3 group) { kernel<<<grid, group, 0, stream>>>(nanoseconds, nullptr, 0); });
}

static uint32_t* hold() {
    uint32_t* flag;
    HIP(hipHostMalloc(&flag, sizeof *flag));
    *flag = 0;
    numbered([&](dim3 grid, dim3 group) { vgpu_wait_flag<<<grid, group>>>(flag); });
    return flag;
}

static void on_each_gpu() {
    int count;
    HIP(hipGetDeviceCount(&count));
    for (int gpu = 0; gpu < count; gpu++) {
        HIP(hipSetDevice(gpu));
        run(vgpu_sleep_sum, 1'500'000);
        run(vgpu_sleep_scale, 500'000);
        HIP(hipDeviceSynchronize());
    }
    HIP(hipSetDevice(0));
}

// A long kernel is still running when its slot is written again.
static void fill_rings() {
    hipStream_t streams[4];
    for (auto& stream : streams) HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    for (int round = 0; round < 300; round++) {
        for (auto stream : streams) run(round % 2 ? vgpu_sleep_sum : vgpu_sleep_scale, round == 1 ? 5'000'000 : 20'000, stream);
    }
    for (auto stream : streams) HIP(hipStreamSynchronize(stream));
}

static void run_module(const std::string& path) {
    hipModule_t module;
    hipFunction_t kernel;
    HIP(path.empty() ? hipModuleLoadData(&module, tool::own_image.data()) : hipModuleLoad(&module, path.c_str()));
    HIP(hipModuleGetFunction(&kernel, module, "vgpu_sleep_sum"));
    uint64_t values[] = {300'000, 0, 0};
    void* arguments[] = {&values[0], &values[1], &values[2]};
    numbered([&](dim3 grid, dim3 group) {
        HIP(hipModuleLaunchKernel(kernel, grid.x, 1, 1, group.x, group.y, 1, 0, nullptr, arguments, nullptr));
    });
    HIP(hipDeviceSynchronize());
    HIP(hipModuleUnload(module));
}

// ROCr fills memory with a kernel of its own, which takes real time.
static void fill_in_a_run_of_hsa() {
    // Unlike the size of any buffer that ROCr fills for itself.
    constexpr size_t bytes = 7 << 20;
    hsa_amd_memory_pool_t pool{};
    hsa_agent_t gpu{};
    void* memory;
    REQUIRE(hsa_init() == HSA_STATUS_SUCCESS);
    hsa_iterate_agents([](hsa_agent_t agent, void* last) { return *(hsa_agent_t*)last = agent, HSA_STATUS_SUCCESS; }, &gpu);
    hsa_amd_agent_iterate_memory_pools(gpu, [](hsa_amd_memory_pool_t it, void* first) { return *(hsa_amd_memory_pool_t*)first = it, HSA_STATUS_INFO_BREAK; }, &pool);
    REQUIRE(hsa_amd_memory_pool_allocate(pool, bytes, 0, &memory) == HSA_STATUS_SUCCESS);
    REQUIRE(hsa_amd_memory_fill(memory, 1, bytes / 4) == HSA_STATUS_SUCCESS);
    REQUIRE(hsa_amd_memory_pool_free(memory) == HSA_STATUS_SUCCESS);
    REQUIRE(hsa_shut_down() == HSA_STATUS_SUCCESS);
}

int main(int count, char** steps) {
    for (int index = 1; index < count; index++) {
        std::string step = steps[index];
        if (step == "gpus") {
            on_each_gpu();
        } else if (step == "rings") {
            fill_rings();
        } else if (step.rfind("module:", 0) == 0) {
            run_module(step.substr(7));
        } else if (step == "hsa") {
            fill_in_a_run_of_hsa();
        } else if (step == "start" || step == "stop") {
            tool::switch_sampling(step == "start");
        } else if (step == "start-in-kernel") {
            uint32_t* flag = hold();
            size_t before = tool::samples;
            tool::switch_sampling(true);
            while (tool::samples == before) tool::flush();
            __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
            HIP(hipDeviceSynchronize());
        } else if (step == "flush") {
            tool::flush();
            printf("flushed\n");
        } else if (step == "fork") {
            int status;
            fflush(stdout);
            if (fork() != 0) return wait(&status) > 0 && status == 0 ? 0 : 1;
        } else if (step == "hang") {
            hold();
            printf("%d\n", getpid());
            fflush(stdout);
            pause();
        } else {
            REQUIRE(!"a known step");
        }
    }
}
