"""Prints how many whole turns of the launch-bound loop the CSV files or the database in this folder hold."""

import sqlite3
from pathlib import Path

CALLS = ["hipGetDevice", "hipSetDevice", "hipLaunchKernel", "hipGetLastError"]


def counts() -> list[int]:
    if Path("out_results.db").exists():
        database = sqlite3.connect("out_results.db")
        calls = dict(database.execute("SELECT name, count(*) FROM regions GROUP BY name"))
        kernels = database.execute("SELECT count(*) FROM kernels WHERE name LIKE 'nothing%'").fetchone()[0]
        return [kernels, *(calls.get(name, 0) for name in CALLS)]
    rows = Path("out_hip_api_trace.csv").read_bytes()
    kernels = Path("out_kernel_trace.csv").read_bytes().count(b"nothing()")
    return [kernels, *(rows.count(f'"{name}"'.encode()) for name in CALLS)]


if __name__ == "__main__":
    print(min(counts()))
