"""Reads an output with the library that its users would, and prints what it holds as JSON."""

import csv
import json
import sqlite3
import sys
from pathlib import Path


def read_csv(path):
    """Rows as objects. Quoted cells are text and the others numbers."""
    csv.field_size_limit(1 << 30)
    with open(path, newline="", encoding="utf-8") as file:
        headings, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC, strict=True)

    def whole(cell):
        return int(cell) if isinstance(cell, float) and cell.is_integer() else cell

    return [dict(zip(headings, map(whole, row), strict=True)) for row in rows]


def read_json(path):
    def refuse(constant):
        raise ValueError(constant)

    return json.loads(Path(path).read_text(encoding="utf-8"), parse_constant=refuse)


def read_sql(path, *queries):
    database = sqlite3.connect(path)
    assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return [database.execute(query).fetchall() for query in queries]


def perfetto_events(path):
    """Each event's type, track and facts, in order of time."""
    from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

    trace = Trace.FromString(Path(path).read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "a field has the wrong number or type"

    strings = {"event_names": {}, "event_categories": {}, "debug_annotation_names": {}}
    tracks, texts, events = {}, {}, []
    for packet in trace.packet:
        for entry in packet.interned_data.debug_annotation_string_values:
            texts[entry.iid] = entry.str.decode()
        for table, known in strings.items():
            for entry in getattr(packet.interned_data, table):
                assert entry.name not in known.values(), "interned twice"
                known[entry.iid] = entry.name
        if packet.HasField("track_descriptor"):
            it = packet.track_descriptor
            assert it.uuid not in tracks
            if it.HasField("process"):
                tracks[it.uuid] = f"{it.process.process_name} {it.process.pid}"
            elif it.HasField("thread"):
                assert tracks[it.parent_uuid].endswith(f" {it.thread.pid}")
                tracks[it.uuid] = (
                    f"{it.thread.pid}/{it.thread.tid} {it.thread.thread_name}"
                )
            else:
                tracks[it.uuid] = f"{tracks[it.parent_uuid]} > {it.name}"
        if packet.HasField("track_event"):
            it = packet.track_event
            found = {"track": tracks[it.track_uuid], "start": packet.timestamp}
            if it.type == it.TYPE_COUNTER:
                found["value"] = getattr(it, it.WhichOneof("counter_value_field"))
            elif it.type != it.TYPE_SLICE_END:
                found["name"] = strings["event_names"][it.name_iid]
                found["flows"] = list(it.flow_ids)
                for iid in it.category_iids:
                    found["category"] = strings["event_categories"][iid]
                for note in it.debug_annotations:
                    key = note.name or strings["debug_annotation_names"][note.name_iid]
                    assert key not in found, f"{key} is given twice"
                    found[key] = getattr(note, note.WhichOneof("value"))
                    if note.HasField("string_value_iid"):
                        found[key] = texts[found[key]]
            events.append((it.type, it.track_uuid, found))
    return sorted(events, key=lambda event: event[2]["start"])


def read_counters(path):
    """The times and values of each of Perfetto's counter tracks."""
    tracks = {}
    for _, _, found in perfetto_events(path):
        if "value" in found:
            name = found["track"].split(" > ")[1]
            tracks.setdefault(name, []).append([found["start"], found["value"]])
    return tracks


def read_perfetto(path):
    """Slices in order of start, paired as Perfetto's importer pairs them."""
    from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TrackEvent

    slices, stacks = [], {}
    for kind, track, found in perfetto_events(path):
        if kind == TrackEvent.TYPE_COUNTER:
            continue
        if kind == TrackEvent.TYPE_SLICE_END:
            stacks[track].pop()["end"] = found["start"]
            continue
        slices.append(found)
        if kind == TrackEvent.TYPE_SLICE_BEGIN:
            stacks.setdefault(track, []).append(found)
    assert not any(stacks.values()), "a slice never ends"
    return slices


def read_hta(path):
    """HolisticTraceAnalysis's breakdowns, in microseconds."""
    from hta.trace_analysis import TraceAnalysis

    analysis = TraceAnalysis(trace_dir=str(Path(path).parent))
    _, kernels = analysis.get_gpu_kernel_breakdown(visualize=False)
    idle, _ = analysis.get_idle_time_breakdown(
        visualize=False, consecutive_kernel_delay=30
    )
    frames = {
        "temporal": analysis.get_temporal_breakdown(visualize=False),
        "kernels": kernels,
        "idle": idle,
    }
    return {
        name: json.loads(frame.to_json(orient="records"))
        for name, frame in frames.items()
    }


def read_page(path):
    """A report's notices, figures and tables, in headless Chromium."""
    from browser import opened

    with opened(path) as report:
        return report.seen()


if __name__ == "__main__":
    # Some libraries log to the standard output.
    stdout, sys.stdout = sys.stdout, sys.stderr
    json.dump(globals()[f"read_{sys.argv[1]}"](*sys.argv[2:]), stdout)
