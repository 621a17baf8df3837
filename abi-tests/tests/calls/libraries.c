// Registers tables as RCCL, rocDecode and rocJPEG do, and calls through them.
#include <rocprofiler-register/rocprofiler-register.h>
#include <rocprofiler-sdk/rccl.h>
#include <rocprofiler-sdk/rocdecode.h>
#include <rocprofiler-sdk/rocjpeg.h>
#include <stddef.h>
#include <string.h>

#include "tool.h"

typedef struct {
    uint64_t size;
    void *slots[64];
} table_t;

#define RCCL(name) ROCPROFILER_RCCL_API_ID_##name
#define THROUGH(table, id, function) ((__typeof__(&function))(table).slots[id])

static ncclResult_t init_rank(ncclComm_t *comm, int ranks, ncclUniqueId id, int rank) {
    REQUIRE(ranks == 8 && !strcmp(id.internal, "it's \"ours\"\n") && id.internal[127] == 9 && rank == 5);
    *comm = (ncclComm_t)0xc0;
    return ncclInProgress;
}

static ncclResult_t group(void) { return ncclSuccess; }

static rocDecStatus decoder_caps(RocdecDecodeCaps *caps) {
    caps->max_width = 8192;
    return ROCDEC_SUCCESS;
}

static rocDecStatus open_stream(RocdecBitstreamReader *reader, const char *path) {
    return reader || !path ? ROCDEC_SUCCESS : ROCDEC_INVALID_PARAMETER;
}

static RocJpegStatus parse_jpeg(const unsigned char *data, size_t length, RocJpegStreamHandle stream) {
    return data[0] == 0xff && length == 2 && !stream ? ROCJPEG_STATUS_BAD_JPEG : ROCJPEG_STATUS_SUCCESS;
}

static uint32_t version(void) { return 10000; }

static void offer(const char *name, table_t *table, int slots) {
    void *tables[] = {table};
    rocprofiler_register_library_indentifier_t id;
    table->size = offsetof(table_t, slots) + sizeof(void *) * (size_t)slots;
    REQUIRE(rocprofiler_register_library_api_table(name, version, version(), tables, 1, &id) == ROCP_REG_SUCCESS);
}

static void rccl(void) {
    static table_t table, copy;
    table.slots[RCCL(ncclGroupStart)] = table.slots[RCCL(ncclGroupEnd)] = (void *)group;
    table.slots[RCCL(ncclCommInitRank)] = table.slots[RCCL(ncclCommInitAll)] = (void *)init_rank;
    copy = table;
    offer("rccl", &table, RCCL(ncclCommInitRank) + 1);
    offer("rccl", &table, RCCL(ncclCommInitRank) + 1);
    offer("rccl", &copy, RCCL(ncclCommInitRank) + 1);
    note("unsubscribed is wrapped", (void *)(size_t)(table.slots[RCCL(ncclGroupEnd)] != group));
    note("empty is wrapped", table.slots[RCCL(ncclSend)]);
    note("beyond the size is wrapped", (void *)(size_t)(table.slots[RCCL(ncclCommInitAll)] != init_rank));
    note("copy is wrapped", (void *)(size_t)(copy.slots[RCCL(ncclGroupStart)] != group));

    ncclComm_t comm = NULL;
    ncclUniqueId id = {"it's \"ours\"\n"};
    id.internal[127] = 9;
    REQUIRE(THROUGH(table, RCCL(ncclGroupStart), group)() == ncclSuccess);
    REQUIRE(THROUGH(table, RCCL(ncclCommInitRank), init_rank)(&comm, 8, id, 5) == ncclInProgress);
}

static void rocdecode(void) {
    enum {
        CAPS = ROCPROFILER_ROCDECODE_API_ID_rocDecGetDecoderCaps,
        OPEN = ROCPROFILER_ROCDECODE_API_ID_rocDecCreateBitstreamReader,
    };
    // A later release, with more functions than the SDK knows.
    static table_t table = {.slots = {[CAPS] = (void *)decoder_caps, [OPEN] = (void *)open_stream, [63] = (void *)group}};
    offer("rocdecode", &table, 64);
    note("unknown is wrapped", (void *)(size_t)(table.slots[63] != group));

    RocdecDecodeCaps caps = {.codec_type = rocDecVideoCodec_HEVC};
    REQUIRE(THROUGH(table, CAPS, decoder_caps)(&caps) == ROCDEC_SUCCESS);
    static char path[] = "film.mp4";
    REQUIRE(THROUGH(table, OPEN, open_stream)(NULL, path) == ROCDEC_INVALID_PARAMETER);
    path[0] = 0;
}

static void rocjpeg(void) {
    enum { PARSE = ROCPROFILER_ROCJPEG_API_ID_rocJpegStreamParse };
    static table_t table = {.slots = {[PARSE] = (void *)parse_jpeg}};
    offer("rocjpeg", &table, ROCPROFILER_ROCJPEG_API_ID_LAST);
    const unsigned char data[] = {0xff, 0xd8};
    REQUIRE(THROUGH(table, PARSE, parse_jpeg)(data, sizeof data, NULL) == ROCJPEG_STATUS_BAD_JPEG);
}

static ncclResult_t unique_id(ncclComm_t comm, ncclUniqueId *id) { return comm && !id ? ncclSuccess : ncclInternalError; }

// Offers a table of `slots`, and calls two of the later ones.
static void later_rccl(int slots) {
    static table_t table = {.slots = {[41] = (void *)group, [43] = (void *)unique_id}};
    offer("rccl", &table, slots);
    ((ncclResult_t (*)(void *, void *, size_t, ncclDataType_t, void *, void *))table.slots[41])(0, 0, 9, ncclInt8, 0, 0);
    REQUIRE(THROUGH(table, 43, unique_id)((ncclComm_t)0xc0, NULL) == ncclSuccess);
}

int main(int count, char **arguments) {
    if (count > 1) return later_rccl(atoi(arguments[1])), 0;
    rccl();
    rocdecode();
    rocjpeg();
}
