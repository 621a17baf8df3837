// Asks for GPU work from known lines. A launch has as many blocks as the number after its `site:`.

#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#define CHECK(call)                                \
    do {                                           \
        if ((call) != hipSuccess) {                \
            fprintf(stderr, "%s failed\n", #call); \
            exit(1);                               \
        }                                          \
    } while (0)
#define OUTLINED extern "C" __attribute__((noinline))

__global__ void work() {}
__global__ void vgpu_wait_for_ever(uint32_t *) {}

static hipStream_t stream;

OUTLINED void launch(int blocks) {
    work<<<blocks, 1, 0, stream>>>();  // site: launch
}

OUTLINED void call_back(void (*function)()) { function(); }

OUTLINED void finish() {
    CHECK(hipDeviceSynchronize());  // site: wait
}

namespace model {
__attribute__((always_inline)) inline void inner() {
    work<<<1, 1, 0, stream>>>();  // site: 1
}

__attribute__((noinline)) void outer(int times) {
    while (times--) inner();  // site: outer
}
}  // namespace model

OUTLINED void in_thread() { launch(2); }

OUTLINED void descend(int depth, int blocks) {
    if (depth) descend(depth - 1, blocks);
    else launch(blocks);
    asm volatile("");
}

OUTLINED void graph() {
    hipGraph_t captured;
    hipGraphExec_t executable;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    launch(3);
    launch(3);
    CHECK(hipStreamEndCapture(stream, &captured));
    CHECK(hipGraphInstantiate(&executable, captured, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(executable, stream));  // site: 3
}

OUTLINED void memory() {
    char *host, *device;
    CHECK(hipHostMalloc(&host, 4 << 20));
    CHECK(hipMalloc(&device, 5 << 20));  // site: allocation
    CHECK(hipMemcpyAsync(device, host, 4 << 20, hipMemcpyHostToDevice, stream));  // site: copy
}

OUTLINED void leak() {
    for (int step = 0; step < 20; step++) {
        char *device;
        CHECK(hipMalloc(&device, 4 << 20));  // site: leak
        launch(1);
        finish();
    }
}

OUTLINED void in_handler(int) { launch(6); }

OUTLINED void in_coroutine() { launch(7); }

OUTLINED void other_stacks() {
    signal(SIGUSR1, in_handler);
    raise(SIGUSR1);
    static char room[1 << 20];
    ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = {room, 0, sizeof room};
    there.uc_link = &here;
    makecontext(&there, in_coroutine, 0);
    swapcontext(&here, &there);
}

// The child repeats a stack of its parent's, with a call that needs no GPU.
OUTLINED void forking() {
    for (volatile int round = 0; round < 2; round = round + 1) {
        void *nothing;
        if (round == 1 && fork()) {
            wait(nullptr);
            return;
        }
        CHECK(hipMalloc(&nothing, 0));  // site: fork
    }
    _exit(0);
}

static int plugins = 10;

OUTLINED void from_plugin() { launch(plugins); }

OUTLINED void plugin(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    if (!library) exit(2);
    auto enter = reinterpret_cast<void (*)(void (*)())>(dlsym(library, "enter"));
    printf("%p\n", reinterpret_cast<void *>(enter));
    enter(from_plugin);
    plugins++;
    dlclose(library);
}

OUTLINED void die() {
    uint32_t *flag;
    CHECK(hipHostMalloc(&flag, sizeof *flag));
    *flag = 0;
    vgpu_wait_for_ever<<<8, 1, 0, stream>>>(flag);  // site: 8
    raise(SIGKILL);
}

int main(int argc, char **argv) {
    CHECK(hipStreamCreate(&stream));
    for (int index = 1; index < argc; index++) {
        std::string step = argv[index];
        if (step == "inlined") model::outer(argc + 20);  // site: main
        else if (step == "thread") std::thread(in_thread).join();
        else if (step == "graph") graph();
        else if (step == "memory") memory();
        else if (step == "leak") leak();
        else if (step == "deep") descend(200, 4), descend(300, 5);
        else if (step == "other_stacks") other_stacks();
        else if (step == "fork") forking();
        else if (step == "die") die();
        else plugin(argv[index]);
    }
    finish();
}
