"""count_ranges.py FILE: prints how many ranges a CSV, JSON or rocpd file of rocprofv3 holds."""

import mmap
import sqlite3
import sys
from pathlib import Path


def occurrences(data: mmap.mmap, text: bytes) -> int:
    step = 1 << 24
    overlap = len(text) - 1
    return sum(data[at : at + step + overlap].count(text) for at in range(0, len(data), step))


def count(path: Path) -> int:
    if path.suffix == ".db":
        return int(sqlite3.connect(path).execute("SELECT count(*) FROM rocpd_region").fetchone()[0])
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    return occurrences(data, b'"start_timestamp"' if path.suffix == ".json" else b"benchmark range")


if __name__ == "__main__":
    print(count(Path(sys.argv[1])))
