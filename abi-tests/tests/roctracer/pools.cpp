// Fills pools with records of HSA calls, under awkward conditions.

#include <roctracer/roctracer_hsa.h>

#include <atomic>
#include <cerrno>
#include <map>
#include <string>

#include "support.h"

constexpr auto DOMAIN = ACTIVITY_DOMAIN_HSA_API;
constexpr auto OPERATION = HSA_API_ID_hsa_status_string;

static std::atomic<long> received;
static std::atomic<bool> finished;

static void call(long times) {
    const char *text;
    while (times-- > 0) OK(hsa_status_string(HSA_STATUS_SUCCESS, &text));
}

static void count(const char *begin, const char *end, void *) {
    FOR_EACH_RECORD(record, begin, end) {
        REQUIRE(record->process_id == unsigned(getpid()));
        received++;
    }
}

static roctracer_pool_t *trace_into(roctracer_buffer_callback_t callback, void *argument = nullptr, size_t size = 1 << 16) {
    roctracer_pool_t *pool = open_pool(size, callback, argument);
    OK(roctracer_enable_op_activity_expl(DOMAIN, OPERATION, pool));
    return pool;
}

// Many threads, a tiny buffer from our own allocator, and an external id before every record.
static void crowd() {
    alignas(8) static char memory[2 * 200];
    static bool allocated;
    static std::map<uint32_t, uint64_t> latest;
    roctracer_properties_t properties{};
    properties.buffer_size = 200;
    properties.alloc_fun = [](char **place, size_t size, void *) {
        REQUIRE(allocated ? size == 0 && *place == memory : size == sizeof memory);
        *place = memory, allocated = !allocated;
    };
    properties.buffer_callback_fun = [](const char *begin, const char *end, void *) {
        REQUIRE(begin >= memory && end <= memory + sizeof memory && end - begin == 128 && gettid() != getpid());
        auto *external = reinterpret_cast<const roctracer_record_t *>(begin), *record = external + 1;
        REQUIRE(external->domain == ACTIVITY_DOMAIN_EXT_API && external->op == ACTIVITY_EXT_OP_EXTERN_ID);
        REQUIRE(external->correlation_id == record->correlation_id && external->external_id == record->thread_id);
        REQUIRE(record->domain == DOMAIN && record->op == OPERATION && record->begin_ns <= record->end_ns);
        REQUIRE(record->correlation_id > latest[record->thread_id] && record->end_ns <= now() + 10000);
        latest[record->thread_id] = record->correlation_id;
        received++;
    };
    OK(roctracer_open_pool(&properties));
    OK(roctracer_enable_op_activity(DOMAIN, OPERATION));
    for (int wave = 0; wave < 3; wave++) {
        on_threads(16, [](void *) -> void * {
            OK(roctracer_activity_push_external_correlation_id(1));
            OK(roctracer_activity_push_external_correlation_id(gettid()));
            call(2000);
            return nullptr;
        });
    }
    OK(roctracer_close_pool());
    call(1);
    REQUIRE(received == 3 * 16 * 2000 && !allocated);
}

static void reenter() {
    static roctracer_pool_t *pool;
    pool = trace_into([](const char *begin, const char *end, void *) {
        count(begin, end, nullptr);
        if (received == 3) {
            call(2);
            OK(roctracer_flush_activity_expl(pool));
            OK(roctracer_close_pool_expl(pool));
        }
    });
    call(3);
    OK(roctracer_flush_activity_expl(pool));
    while (received != 5) sched_yield();
}

// Pools open and close, and the process forks, while other threads make calls.
static void churn() {
    on_threads(3, [](void *number) -> void * {
        while (number && !finished) call(1), sched_yield();
        for (int round = 0; !number && round < 20; round++) {
            roctracer_pool_t *pool = trace_into(count, nullptr, 4096);
            call(100);
            pid_t child = fork();
            if (child == 0) {
                received = 0;
                call(70);
                OK(roctracer_flush_activity_expl(pool));
                _exit(received != 70);
            }
            require_clean_exit(child);
            OK(roctracer_close_pool_expl(pool));
            REQUIRE(received.exchange(0) >= 100);
        }
        finished = true;
        return nullptr;
    });
}

static bool threads_refused;

extern "C" int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    auto real = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, __func__));
    return threads_refused ? EAGAIN : real(thread, attributes, start, argument);
}

static void do_without_a_thread() {
    threads_refused = true;
    roctracer_pool_t *pool = trace_into(count, nullptr, 1 << 19);
    call(20000);
    REQUIRE(received == 0 && roctracer_close_pool_expl(pool) == 0 && received == 20000);
}

static void get_stuck() {
    roctracer_pool_t *pool = trace_into([](const char *begin, const char *end, void *) {
        while (!finished) usleep(1000);
        count(begin, end, nullptr);
    });
    call(30000);
    REQUIRE(roctracer_flush_activity_expl(pool) == ROCTRACER_STATUS_ERROR);
    finished = true;
    while (roctracer_flush_activity_expl(pool) != 0) {}
    REQUIRE(received == 30000);
}

// Made after the pool, and so destroyed before any exit handler that opening it could add.
struct Report {
    ~Report() { printf("%ld records before the destructor\n", received.load()); }
};

int main(int arguments, char **modes) {
    REQUIRE(arguments == 2);
    std::string mode = modes[1];
    OK(hsa_init());
    if (mode == "awkward") {
        for (auto test : {crowd, reenter, churn, do_without_a_thread}) received = 0, test();
    } else if (mode == "stuck") {
        get_stuck();
    } else {
        trace_into(count, mode == "exit-with-local" ? &mode : nullptr);
        static Report report;
        call(7);
    }
}
