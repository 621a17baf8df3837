// Memory that is mapped twice: by virtual memory management, and by another process.
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "vgpu/require.h"

#define HIP(call) REQUIRE((call) == hipSuccess)

using Words = std::vector<uint32_t>;

static Words download(const void* device, size_t count) {
    Words words(count);
    HIP(hipMemcpy(words.data(), device, count * 4, hipMemcpyDeviceToHost));
    return words;
}

static void fill(void* device, uint32_t value, size_t count) {
    HIP(hipMemsetD32(device, value, count));
    HIP(hipDeviceSynchronize());
}

static size_t free_memory() {
    size_t free, total;
    HIP(hipMemGetInfo(&free, &total));
    return free;
}

// Two buffers lie side by side, and later change places.
static void virtual_memory() {
    const size_t size = 2 << 20, count = size / 4;
    hipMemAllocationProp properties{};
    properties.type = hipMemAllocationTypePinned;
    properties.location = {hipMemLocationTypeDevice, 0};
    const hipMemAccessDesc access[] = {{{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite},
                                       {{hipMemLocationTypeDevice, 1}, hipMemAccessFlagsProtReadWrite}};
    hipMemGenericAllocationHandle_t buffers[2];
    for (auto& buffer : buffers) HIP(hipMemCreate(&buffer, size, &properties, 0));
    char* range;
    HIP(hipMemAddressReserve(reinterpret_cast<void**>(&range), 2 * size, 0, nullptr, 0));
    auto map = [&](int first) {
        for (int place : {0, 1}) {
            HIP(hipMemMap(range + place * size, size, 0, buffers[place ^ first], 0));
            HIP(hipMemSetAccess(range + place * size, size, access, 2));
        }
    };
    auto unmap = [&] {
        for (int place : {0, 1}) HIP(hipMemUnmap(range + place * size, size));
    };

    // HIP 6 refuses to cross from one buffer into the next.
    const bool spans = HIP_VERSION_MAJOR >= 7;
    map(0);
    fill(range, 7, spans ? count + 5 : count);
    fill(range + size + (spans ? 20 : 0), 8, spans ? count - 5 : count);
    unmap();
    map(1);
    Words first(count, 8), second(count, 7);
    if (spans) std::fill_n(first.begin(), 5, 7);
    REQUIRE(download(range, count) == first && download(range + size, count) == second);
    first.insert(first.end(), second.begin(), second.end());
    REQUIRE(!spans || download(range, 2 * count) == first);
    unmap();
    for (auto buffer : buffers) HIP(hipMemRelease(buffer));
    HIP(hipMemAddressFree(range, 2 * size));

    const size_t before = free_memory(), large = size_t{8} << 30;
    HIP(hipMemCreate(&buffers[0], large, &properties, 0));
    REQUIRE(before - free_memory() >= large / 2);
    HIP(hipMemRelease(buffers[0]));
    REQUIRE(free_memory() + large / 2 > before);
}

// A child reads what its parent wrote before and after the export, and writes back.
static void ipc() {
    const size_t count = 1000;
    int channel[2];
    REQUIRE(pipe(channel) == 0);
    hipIpcMemHandle_t handles[2];
    pid_t child = fork();
    if (!child) {
        close(channel[1]);
        REQUIRE(read(channel[0], handles, sizeof handles) == sizeof handles);
        HIP(hipSetDevice(1));
        for (auto handle : handles) {
            uint32_t* mapped;
            HIP(hipIpcOpenMemHandle(reinterpret_cast<void**>(&mapped), handle, hipIpcMemLazyEnablePeerAccess));
            Words expected(count, 1);
            expected[0] = 2;
            REQUIRE(download(mapped, count) == expected);
            fill(mapped, 3, count);
            HIP(hipIpcCloseMemHandle(mapped));
        }
        _exit(0);
    }
    // ROCr takes the first from a block that it shares out, and gives the second a buffer of its own.
    uint32_t *padding, *memory[2];
    HIP(hipMalloc(&padding, 8192));
    for (int index : {0, 1}) {
        HIP(hipMalloc(&memory[index], index ? 5 << 20 : count * 4));
        fill(memory[index], 1, count);
        HIP(hipIpcGetMemHandle(&handles[index], memory[index]));
        fill(memory[index], 2, 1);
    }
    REQUIRE(write(channel[1], handles, sizeof handles) == sizeof handles);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    for (uint32_t* words : memory) {
        REQUIRE(download(words, count) == Words(count, 3));
        HIP(hipFree(words));
    }
}

// A handle outlives its memory, and the exporter's descriptor goes to another buffer.
static void stale() {
    void *memory, *mapped;
    hipIpcMemHandle_t old, fresh;
    int channel[2];
    REQUIRE(pipe(channel) == 0);
    pid_t child = fork();
    if (!child) {
        close(channel[1]);
        REQUIRE(read(channel[0], &old, sizeof old) == sizeof old);
        _exit(hipIpcOpenMemHandle(&mapped, old, hipIpcMemLazyEnablePeerAccess) == hipSuccess);
    }
    HIP(hipMalloc(&memory, 4 << 20));
    HIP(hipIpcGetMemHandle(&old, memory));
    HIP(hipFree(memory));
    HIP(hipMalloc(&memory, 4 << 20));
    HIP(hipIpcGetMemHandle(&fresh, memory));
    REQUIRE(write(channel[1], &old, sizeof old) == sizeof old);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

int main(int count, char** arguments) {
    const std::map<std::string, void (*)()> modes = {{"virtual", virtual_memory}, {"ipc", ipc}, {"stale", stale}};
    REQUIRE(count == 2);
    modes.at(arguments[1])();
    puts("done");
}
