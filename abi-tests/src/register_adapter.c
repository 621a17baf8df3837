// Preloaded, this makes a HIP and a ROCr that were built without register behave like AMD's builds.
// Each HIP function goes through a dispatch table, which is offered to register at its first use.
// The harness defines COMPILER_FUNCTIONS(X) and RUNTIME_FUNCTIONS(X), as X(slot's name, symbol).
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <rocprofiler-register/rocprofiler-register.h>
#include <rocprofiler-sdk/hip/api_id.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct table {
    uint64_t size;
    void *slots[ROCPROFILER_HIP_RUNTIME_API_ID_LAST];
};

__attribute__((used)) static struct table compiler = {8 + 8 * ROCPROFILER_HIP_COMPILER_API_ID_LAST, {0}};
__attribute__((used)) static struct table runtime = {sizeof runtime, {0}};
__attribute__((used)) static volatile bool compiler_offered, runtime_offered;

static uint32_t version(void) { return 10000 * HIP_MAJOR; }

static void offer(const char *name, void *table) {
    rocprofiler_register_library_indentifier_t id;
    rocprofiler_register_library_api_table(name, version, version(), &table, 1, &id);
}

// The slots of functions that this HIP lacks stay empty.
#define FILL_COMPILER(name, symbol) \
    compiler.slots[ROCPROFILER_HIP_COMPILER_API_ID_##name] = dlsym(hip, #symbol);
#define FILL_RUNTIME(name, symbol) \
    runtime.slots[ROCPROFILER_HIP_RUNTIME_API_ID_##name] = dlsym(hip, #symbol);

// Other threads wait for the offer to end. A tool may call HIP during it.
#define OFFER_ONCE(table, name, fill)                                        \
    __attribute__((used)) static void offer_##table(void) {                  \
        static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; \
        static void *hip;                                                    \
        pthread_mutex_lock(&lock);                                           \
        if (!hip) {                                                          \
            if (!(hip = dlopen("libamdhip64.so", RTLD_LAZY))) abort();       \
            fill;                                                            \
            offer(name, &table);                                             \
            table##_offered = true;                                          \
        }                                                                    \
        pthread_mutex_unlock(&lock);                                         \
    }
OFFER_ONCE(compiler, "hip_compiler", COMPILER_FUNCTIONS(FILL_COMPILER))
OFFER_ONCE(runtime, "hip", RUNTIME_FUNCTIONS(FILL_RUNTIME))

// Calls the function in %r11, and keeps the registers in which HIP's functions take arguments.
__asm__(".pushsection .text\n"
        "keeping_arguments:\n"
        "push %rdi; push %rsi; push %rdx; push %rcx; push %r8; push %r9\n"
        "sub $16, %rsp; movq %xmm0, (%rsp); movq %xmm1, 8(%rsp)\n"
        "call *%r11\n"
        "movq (%rsp), %xmm0; movq 8(%rsp), %xmm1; add $16, %rsp\n"
        "pop %r9; pop %r8; pop %rcx; pop %rdx; pop %rsi; pop %rdi\n"
        "ret\n"
        ".popsection");

// A jump passes on any arguments.
#define EXPORT(table, id, symbol)                                                       \
    __attribute__((used)) static void **const slot_of_##symbol = &table.slots[id];      \
    __asm__(".pushsection .text\n.globl " #symbol "\n.type " #symbol ", @function\n"    \
            #symbol ": cmpb $0, " #table "_offered(%rip); jne 1f\n"                     \
            "lea offer_" #table "(%rip), %r11; call keeping_arguments\n"                \
            "1: mov slot_of_" #symbol "(%rip), %r11; jmp *(%r11)\n.popsection");
#define EXPORT_COMPILER(name, symbol) EXPORT(compiler, ROCPROFILER_HIP_COMPILER_API_ID_##name, symbol)
#define EXPORT_RUNTIME(name, symbol) EXPORT(runtime, ROCPROFILER_HIP_RUNTIME_API_ID_##name, symbol)
COMPILER_FUNCTIONS(EXPORT_COMPILER)
RUNTIME_FUNCTIONS(EXPORT_RUNTIME)

// ROCr calls this before any other library's, where AMD's build would call register.
const uint32_t HSA_AMD_TOOL_PRIORITY = 0;

bool OnLoad(void *table) {
    offer("hsa", table);
    return true;
}
