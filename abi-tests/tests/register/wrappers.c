// Wraps one table entry through the bridge, in every order and beside a foreign wrapper.

#include <stdatomic.h>
#include <stdbool.h>

#include "roctx/support.h"

typedef long (*function)(void);

bool rocscope_bridge_wrap(_Atomic function *entry, function wrapper, _Atomic function *next, int layer);
void rocscope_bridge_unwrap(_Atomic function *entry, function wrapper);
function rocscope_bridge_original(_Atomic function *entry);

// Each function appends its digit, so the result spells out the chain from the runtime upwards.
static long runtime(void) { return 9; }
static _Atomic function entry = runtime, next[4], below_foreign;
static long first(void) { return next[0]() * 10 + 1; }
static long second(void) { return next[1]() * 10 + 2; }
static long third(void) { return next[2]() * 10 + 3; }
static long fourth(void) { return next[3]() * 10 + 4; }
static long foreign(void) { return below_foreign() * 10 + 7; }
static const function wrappers[] = {first, second, third, fourth};

static void wrap(int layer) { REQUIRE(rocscope_bridge_wrap(&entry, wrappers[layer], &next[layer], layer)); }
static void unwrap(int layer) { rocscope_bridge_unwrap(&entry, wrappers[layer]); }

static void *toggle_and_call(void *layer) {
    for (int round = 0; round < 2000; round++) {
        wrap((long)layer);
        char digits[24];
        snprintf(digits, sizeof digits, "%ld", entry());
        REQUIRE(digits[0] == '9' && strchr(digits, '1' + (long)layer));
        unwrap((long)layer);
    }
    return NULL;
}

int main(void) {
    wrap(2), wrap(0), wrap(3), wrap(1), wrap(1);
    printf("all %ld original %ld\n", entry(), rocscope_bridge_original(&entry)());
    unwrap(1), unwrap(3), unwrap(3);
    printf("two %ld\n", entry());

    entry = runtime;
    wrap(2);
    printf("after a reset %ld\n", entry());
    unwrap(2);

    on_threads(4, toggle_and_call);
    REQUIRE(entry == runtime);

    wrap(1);
    below_foreign = entry;
    entry = foreign;
    unwrap(1), wrap(1), wrap(0);
    printf("around a foreign wrapper %ld\n", entry());

    static _Atomic function empty;
    REQUIRE(!rocscope_bridge_wrap(&empty, first, &next[0], 0) && !empty);
}
