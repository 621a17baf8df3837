#!/usr/bin/env python3
"""Turns rocprofv3's counter_collection.csv files into rocprof's table: a row for each dispatch, a column for each counter."""

from __future__ import annotations

import argparse
import csv
import sys
from collections.abc import Iterator
from pathlib import Path

# What tells one dispatch from another, in the order of the columns and of the rows.
IDENTITY = (
    "Dispatch_Id",
    "Agent_Id",
    "Grid_Size",
    "Kernel_Name",
    "LDS_Block_Size",
    "Queue_Id",
    "SGPR_Count",
    "Scratch_Size",
    "VGPR_Count",
    "Workgroup_Size",
)
TEXTS = ("Agent_Id", "Kernel_Name")
YES = ("1", "y", "yes", "t", "true", "on")
NO = ("0", "n", "no", "f", "false", "off")


def files_in(given: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    found = sorted(given.rglob("*counter_collection.csv"))
    found = [file for file in found if "pmc_" in str(file.parent) or "pass_" in str(file.parent)]
    if not found:
        raise ValueError(f"{given}: no pmc_N or pass_N folder there has a counter_collection.csv")
    return found


def values_in(file: Path) -> Iterator[tuple[tuple[int | str, ...], str, float, str | None]]:
    """Each row's dispatch, counter, value and process."""
    with file.open(newline="", encoding="utf-8-sig", errors="surrogateescape") as text:
        rows = csv.DictReader(text, restval="", strict=True)
        try:
            for row in rows:
                dispatch = tuple(row[name] if name in TEXTS else int(row[name]) for name in IDENTITY)
                yield dispatch, row["Counter_Name"], float(row["Counter_Value"]), row.get("Process_Id")
        except KeyError as column:
            raise ValueError(f"{file}: there is no column {column}") from None
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{file}:{rows.line_num}: {error}") from None


def gather(files: list[Path]) -> dict[tuple[int | str, ...], dict[str, float]]:
    """Of a counter that several passes have, the first one's value is kept."""
    table: dict[tuple[int | str, ...], dict[str, float]] = {}
    owners: dict[object, str | None] = {}
    for file in files:
        for dispatch, counter, value, process in values_in(file):
            if owners.setdefault((file.parent, dispatch, counter), process) != process:
                raise ValueError(
                    f"{file}: several processes of one pass have dispatch {dispatch[0]}, and the table has no column "
                    "to tell them apart: convert each process's files by themselves"
                )
            table.setdefault(dispatch, {}).setdefault(counter, value)
    return table


def switch(word: str) -> bool:
    if word.lower() not in YES + NO:
        raise argparse.ArgumentTypeError(f"'{word}' is neither true nor false")
    return word.lower() in YES


def convert(options: argparse.Namespace) -> None:
    files = [file for given in options.input for file in files_in(given)]
    if options.verbose:
        print("Reading", *files, file=sys.stderr)
    table = gather(files)
    counters = sorted({counter for values in table.values() for counter in values})
    options.output.parent.mkdir(parents=True, exist_ok=True)
    with options.output.open("w", newline="", encoding="utf-8", errors="surrogateescape") as text:
        out = csv.writer(text, lineterminator="\n")
        out.writerow([*IDENTITY, *counters])
        for (number, agent, *rest), values in sorted(table.items()):
            agent = agent if options.retain_agent_prefix else str(agent).rpartition(" ")[2]
            out.writerow([number, agent, *rest, *map(values.get, counters)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-i", "--input", type=Path, nargs="+", required=True, help="files, or the folders of runs")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the file to write")
    parser.add_argument("-v", "--verbose", "-d", "--debug", action="store_true", help="name the files that are read")
    parser.add_argument(
        "--retain-agent-prefix", type=switch, nargs="?", const=True, metavar="BOOL", help="write 'Agent 2', not '2'"
    )
    # The names of C++ kernels can be longer than the default.
    csv.field_size_limit(sys.maxsize)
    try:
        convert(parser.parse_args())
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
