// Stands in for AMD's decoder, for a stream of gfx9 with one kernel. It finds the kernel's code object by the
// markers, and reports two waves that run straight to the end. Instruction n takes n + 1 cycles, stalls
// for n, and follows a pause of one.

#include <rocprofiler-sdk/experimental/thread-trace/trace_decoder_types.h>
#include <stdint.h>
#include <string.h>

#define NAME(name) ROCPROFILER_THREAD_TRACE_DECODER_##name

typedef rocprofiler_thread_trace_decoder_pc_t Address;
typedef uint64_t GetStream(uint8_t**, uint64_t*, void*);
typedef int GiveRecords(int, void*, uint64_t, void*);
typedef int GetInstruction(char*, uint64_t*, uint64_t*, Address, void*);

enum { success = 0, too_little_room = 2, invalid_stream = 4, most = 64 };

static Address find_entry(const uint8_t* stream, uint64_t size) {
    static const int bytes[] = {2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6};
    uint64_t fields[7] = {0}, objects[most][3], count = 0, entry = 0, field = 7;
    for (uint64_t at = 8, token; at + 8 <= size; at += bytes[token & 15]) {
        memcpy(&token, stream + at, 8);
        if ((token & 15) == 15) entry |= (uint64_t)(uint32_t)(token >> 16) << ((token >> 9 & 0x7f) == 0xc ? 8 : 40);
        if ((token & 15) != 2 || (uint16_t)(token >> 16) != 0xc342) continue;
        uint32_t word = token >> 32;
        if (field == 0 && count < most) memcpy(objects[count++], (uint64_t[]){word >> 2, fields[2] | fields[3] << 32, fields[1]}, 24);
        if (field < 7) fields[field] = word;
        field = field == 7 && (word & ~0x700u) == 4 ? word >> 8 : 7;
    }
    while (count--)
        if (entry - objects[count][1] < objects[count][2]) return (Address){entry - objects[count][1], objects[count][0]};
    return (Address){0, 0};
}

int rocprof_trace_decoder_parse_data(GetStream* get_stream, GiveRecords* give, GetInstruction* get_instruction, void* data) {
    uint8_t *stream, *none;
    uint64_t size, zero;
    if (get_stream(&stream, &size, data) < 8 || get_stream(&none, &zero, data) || stream[0] != 0x11) return invalid_stream;
    Address entry = find_entry(stream, size), next = entry;
    rocprofiler_thread_trace_decoder_inst_t instructions[most];
    char text[200] = "";
    int count = 0;
    int64_t time = 100;
    for (; count < most && strcmp(text, "s_endpgm"); count++) {
        uint64_t room = 1, length;
        if (get_instruction(text, &length, &room, next, data) != too_little_room || room >= sizeof text) return invalid_stream;
        if (get_instruction(text, &length, &room, next, data) != success) return invalid_stream;
        text[room] = 0;
        instructions[count] = (rocprofiler_thread_trace_decoder_inst_t){NAME(INST_SALU), count, count + 1, time + 1, next};
        time += count + 2;
        next.addr += length;
    }
    rocprofiler_thread_trace_decoder_wave_state_t states[] = {{NAME(WSTATE_EXEC), 1}, {NAME(WSTATE_WAIT), time - 101}};
    rocprofiler_thread_trace_decoder_wave_t wave = {1, 2, 3, 0, 0, 0, 0, 100, time, 2, count, states, instructions};
    rocprofiler_thread_trace_decoder_wave_t waves[] = {wave, wave};
    rocprofiler_thread_trace_decoder_occupancy_t events[] = {{entry, 100, 0, 1, 2, 3, 1, 0}, {entry, time, 0, 1, 2, 3, 0, 0}};
    rocprofiler_thread_trace_decoder_perfevent_t sample = {100, 4, 5, 6, 7, 1, 0};
    rocprofiler_thread_trace_decoder_info_t notice = NAME(INFO_DATA_LOST);
    give(NAME(RECORD_GFXIP), (void*)9, 0, data);
    give(NAME(RECORD_OCCUPANCY), events, 2, data);
    give(NAME(RECORD_PERFEVENT), &sample, 1, data);
    give(NAME(RECORD_WAVE), waves, 2, data);
    give(NAME(RECORD_INFO), &notice, 1, data);
    give(99, &notice, 1, data);
    return success;
}

const char* rocprof_trace_decoder_get_info_string(int notice) { return notice == NAME(INFO_DATA_LOST) ? "data lost" : NULL; }

const char* rocprof_trace_decoder_get_status_string(int status) { return status == invalid_stream ? "invalid stream" : NULL; }
