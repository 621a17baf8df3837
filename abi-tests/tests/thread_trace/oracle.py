"""Prints, as JSON, what tinygrad reads in each of the .att and .rgp files that are named."""

import ctypes
import json
import sys
from pathlib import Path

from tinygrad.renderer.amd.sqtt import decode
from tinygrad.runtime.autogen import sqtt

CHUNKS = {
    0: ("gpu", sqtt.struct_sqtt_file_chunk_asic_info),
    1: ("description", sqtt.struct_sqtt_file_chunk_sqtt_desc),
    2: ("stream", sqtt.struct_sqtt_file_chunk_sqtt_data),
    3: ("api", sqtt.struct_sqtt_file_chunk_api_info),
    7: ("cpu", sqtt.struct_sqtt_file_chunk_cpu_info),
    9: ("code", sqtt.struct_sqtt_file_chunk_code_object_database),
    10: ("loads", sqtt.struct_sqtt_file_chunk_code_object_loader_events),
    11: ("pipelines", sqtt.struct_sqtt_file_chunk_pso_correlation),
}
RECORDS = {"loads": sqtt.struct_sqtt_code_object_loader_events_record, "pipelines": sqtt.struct_sqtt_pso_correlation_record}


def stream(data):
    """Its waves as they end, the words of its user data, and its kernels' addresses."""
    running, waves, words, entries = {}, [], [], []
    for token in decode(data):
        kind = type(token).__name__.removeprefix("CDNA_").removesuffix("_RDNA4")
        if kind in ("WAVESTART", "WAVEEND"):
            place = (token.sh, token.cu) if hasattr(token, "sh") else (token.sa, token.wgp)
            place += (token.simd, token.wave)
            if kind == "WAVESTART":
                running[place] = token._time
            else:
                waves.append([*place, running.pop(place, None), token._time])
        elif kind in ("REG", "REG_CS_PRIV"):
            register, value = (token.subop, token.val32) if hasattr(token, "subop") else (token.regaddr, token.regdata)
            if register in (0xC342, 0xC343):
                words.append(value)
            elif register == 0xC:
                entries.append(value << 8)
            elif register == 0xD:
                entries[-1] |= value << 40
    waves += [[*place, start, None] for place, start in sorted(running.items())]
    return {"waves": waves, "words": words, "entries": entries}


def fields(value):
    if hasattr(value, "_real_fields_"):
        return {field[0]: fields(getattr(value, field[0])) for field in value._real_fields_}
    if isinstance(value, ctypes.Array):
        return [fields(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value


def markers(words):
    """RGP's three markers for each dispatch, which must be all the words."""
    data, found = b"".join(word.to_bytes(4, "little") for word in words), []
    while data:
        bind = sqtt.struct_rgp_sqtt_marker_pipeline_bind.from_buffer_copy(data)
        name = sqtt.struct_rgp_sqtt_marker_user_event_with_length.from_buffer_copy(data, 12)
        at = 20 + (name.length + 3) // 4 * 4
        event = sqtt.struct_rgp_sqtt_marker_event.from_buffer_copy(data, at)
        assert (bind.identifier, bind.bind_point) == (sqtt.RGP_SQTT_MARKER_IDENTIFIER_BIND_PIPELINE, 1)
        assert name.user_event.identifier == sqtt.RGP_SQTT_MARKER_IDENTIFIER_USER_EVENT
        assert name.user_event.data_type == sqtt.UserEventObjectName
        assert (event.identifier, event.has_thread_dims) == (sqtt.RGP_SQTT_MARKER_IDENTIFIER_EVENT, 1)
        sizes = list(memoryview(data[at + 12 : at + 24]).cast("I"))
        found.append([int.from_bytes(data[4:12], "little"), data[20 : 20 + name.length].decode(), event.cmd_id, sizes])
        data = data[at + 24 :]
    return found


def capture(data):
    header = sqtt.struct_sqtt_file_header.from_buffer_copy(data)
    at, chunks = header.chunk_offset, []
    while at < len(data):
        head = sqtt.struct_sqtt_file_chunk_header.from_buffer_copy(data, at)
        name, layout = CHUNKS[head.chunk_id.type]
        chunk, end = layout.from_buffer_copy(data, at), at + ctypes.sizeof(layout)
        found = fields(chunk) | {"name": name, "version": [head.major_version, head.minor_version], "index": head.chunk_id.index}
        if name == "stream":
            assert chunk.offset == end
            found |= stream(data[end : end + chunk.size])
            found["markers"] = markers(found["words"])
            end += chunk.size
        elif name == "code":
            assert (chunk.offset, chunk.size) == (at, head.size_in_bytes)
            found["records"] = []
            for _ in range(chunk.record_count):
                size = sqtt.struct_sqtt_code_object_database_record.from_buffer_copy(data, end).size
                found["records"].append(list(data[end + 4 : end + 4 + size]))
                end += 4 + size
        elif name in RECORDS:
            assert (chunk.offset, chunk.record_size) == (at, ctypes.sizeof(RECORDS[name]))
            starts = [end + index * chunk.record_size for index in range(chunk.record_count)]
            found["records"] = [fields(RECORDS[name].from_buffer_copy(data, start)) for start in starts]
            end += chunk.record_count * chunk.record_size
        assert end == at + head.size_in_bytes and end % 4 == 0, name
        at = end
        chunks.append(found)
    assert at == len(data)
    return {"header": fields(header), "chunks": chunks}


paths = [Path(name) for name in sys.argv[1:]]
json.dump([(capture if path.suffix == ".rgp" else stream)(path.read_bytes()) for path in paths], sys.stdout)
