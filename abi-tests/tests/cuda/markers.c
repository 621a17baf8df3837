// markers SCENE: uses NVTX through NVIDIA's headers.
#define _GNU_SOURCE
#include <assert.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ATTRIBUTES(type, member, value) \
    (&(nvtxEventAttributes_t){.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE, \
                              .messageType = NVTX_MESSAGE_TYPE_##type, .message.member = value})

static void* end_elsewhere(void* range) {
    nvtxNameOsThreadW(gettid(), L"wörker");
    nvtxMarkA("on the worker");
    nvtxRangeEnd(*(nvtxRangeId_t*)range);
    return NULL;
}

static void at_exit(void) {
    nvtxMarkA("at exit");
}

static void everything(void) {
    atexit(at_exit);
    nvtxNameOsThreadA((uint32_t)pthread_self(), "the main thread");
    assert(nvtxRangePop() < 0);
    assert(nvtxRangePushA("outer") == 0);
    assert(nvtxRangePushW(L"wide ✓") == 1);
    assert(nvtxRangePushEx(ATTRIBUTES(ASCII, ascii, "inner")) == 2);
    nvtxMarkW(L"wide mark");
    nvtxMarkEx(ATTRIBUTES(UNICODE, unicode, L"described mark"));
    assert(nvtxRangePop() == 2);
    assert(nvtxRangePop() == 1);

    nvtxDomainHandle_t domain = nvtxDomainCreateA("io");
    assert(domain == nvtxDomainCreateW(L"io"));
    char text[300] = "read";
    nvtxStringHandle_t registered = nvtxDomainRegisterStringA(domain, text);
    memset(text, 'x', sizeof text - 1);
    assert(nvtxDomainRangePushEx(domain, ATTRIBUTES(REGISTERED, registered, registered)) == 0);
    // Each domain has a stack of its own.
    assert(nvtxRangePop() == 0);
    nvtxDomainMarkEx(domain, ATTRIBUTES(ASCII, ascii, text));
    assert(nvtxDomainRangePop(domain) == 0);
    registered = nvtxDomainRegisterStringW(domain, L"write");
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, ATTRIBUTES(REGISTERED, registered, registered)));
    nvtxRangeEnd(nvtxRangeStartW(L"wide start"));
    nvtxRangeEnd(nvtxRangeStartEx(ATTRIBUTES(ASCII, ascii, "described start")));

    pthread_t worker;
    nvtxRangeId_t range = nvtxRangeStartA("handed over");
    assert(pthread_create(&worker, NULL, end_elsewhere, &range) == 0 && pthread_join(worker, NULL) == 0);
    nvtxRangeEnd(range);
    nvtxRangeEnd(12345);
}

int main(int argc, char** argv) {
    const char* scene = argv[argc - 1];
    if (!strcmp(scene, "everything")) return everything(), 0;
    for (int step = 1; step <= 3; step++) {
        char text[32];
        snprintf(text, sizeof text, "in step %d", step);
        nvtxRangePushA("step");
        nvtxMarkA(text);
        if (step == 2 && !strcmp(scene, "killed")) raise(SIGKILL);
        nvtxRangePop();
    }
    if (!strcmp(scene, "forks") && fork() == 0) nvtxMarkA("in the child");
    wait(NULL);
}
