"""count_ranges.py FILE: prints how many ranges one of rocprofv3's output files holds."""

import mmap
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path

TRACK_EVENT, EVENT_TYPE, SLICE_BEGIN = 11, 9, 1


def occurrences(data: mmap.mmap, text: bytes) -> int:
    step = 1 << 24
    overlap = len(text) - 1
    return sum(data[at : at + step + overlap].count(text) for at in range(0, len(data), step))


def varint(data: mmap.mmap, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def fields(data: mmap.mmap, at: int, end: int) -> Iterator[tuple[int, int, int]]:
    """The number, start and end of each field of a protobuf message."""
    while at < end:
        tag, start = varint(data, at)
        if tag & 7 == 0:
            at = varint(data, start)[1]
        elif tag & 7 == 2:
            size, start = varint(data, start)
            at = start + size
        else:
            at = start + (8 if tag & 7 == 1 else 4)
        yield tag >> 3, start, at


def slices(data: mmap.mmap) -> int:
    return sum(
        field == EVENT_TYPE and data[value] == SLICE_BEGIN
        for _, *packet in fields(data, 0, len(data))
        for number, *event in fields(data, *packet)
        if number == TRACK_EVENT
        for field, value, _ in fields(data, *event)
    )


def count(path: Path) -> int:
    if path.suffix == ".db":
        return int(sqlite3.connect(path).execute("SELECT count(*) FROM rocpd_region").fetchone()[0])
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    if path.suffix == ".pftrace":
        return slices(data)
    return occurrences(data, b'"start_timestamp"' if path.suffix == ".json" else b"benchmark range")


if __name__ == "__main__":
    print(count(Path(sys.argv[1])))
