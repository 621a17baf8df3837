// count_slices FILE: prints how many slices of a Perfetto trace have its commonest name. The
// others are the profiler's own overhead.
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "tool.h"

enum { VARINT, FIXED64, LENGTH_DELIMITED };
enum { NAMES = 1024 };

// Trace.packet, TracePacket.track_event, TrackEvent.name_iid.
static const uint64_t path_to_name[] = {1, 11, 10};
static long slices_by_name[NAMES];

static uint64_t varint(const uint8_t** at) {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
}

static void count(const uint8_t* at, const uint8_t* end, int depth) {
    while (at < end) {
        uint64_t tag = varint(&at);
        int is_on_path = tag >> 3 == path_to_name[depth];
        if ((tag & 7) == VARINT) {
            uint64_t value = varint(&at);
            if (is_on_path && depth == 2 && value < NAMES) slices_by_name[value]++;
        } else if ((tag & 7) == LENGTH_DELIMITED) {
            uint64_t size = varint(&at);
            if (is_on_path && depth < 2) count(at, at + size, depth + 1);
            at += size;
        } else {
            at += (tag & 7) == FIXED64 ? 8 : 4;
        }
    }
}

int main(int argc, char** argv) {
    CHECK(argc != 2);
    int file = open(argv[1], O_RDONLY);
    off_t size = lseek(file, 0, SEEK_END);
    const uint8_t* trace = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    CHECK(trace == MAP_FAILED);
    count(trace, trace + size, 0);
    long most = 0;
    for (int name = 0; name < NAMES; name++) most = MAX(most, slices_by_name[name]);
    printf("%ld\n", most);
}
