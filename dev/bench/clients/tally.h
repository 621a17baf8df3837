// A counter that threads don't share, so that the tool adds no contention of its own.
#pragma once

#include <stdlib.h>

enum { TALLY_SLOTS = 256 };

static struct {
    _Alignas(128) long count;
} tally_slots[TALLY_SLOTS];
static unsigned tally_slots_taken;
static __thread __attribute__((tls_model("initial-exec"))) long* tally_mine;

static inline void tally_add(long count) {
    if (!tally_mine) {
        unsigned slot = __atomic_fetch_add(&tally_slots_taken, 1, __ATOMIC_RELAXED);
        if (slot >= TALLY_SLOTS) abort();
        tally_mine = &tally_slots[slot].count;
    }
    __atomic_store_n(tally_mine, *tally_mine + count, __ATOMIC_RELAXED);
}

static inline long tally_total(void) {
    long total = 0;
    for (int slot = 0; slot < TALLY_SLOTS; slot++)
        total += __atomic_load_n(&tally_slots[slot].count, __ATOMIC_RELAXED);
    return total;
}
