"""Ranges and marks for ROCm profilers. The parameters have the names of AMD's module."""

from __future__ import annotations

from . import context_decorators, libpyroctx

__all__ = [
    "context_decorators",
    "getThreadId",
    "mark",
    "nameHipDevice",
    "nameOsThread",
    "profilerPause",
    "profilerResume",
    "rangePop",
    "rangePush",
    "rangeStart",
    "rangeStop",
    "version_info",
]

# The version of the interface. The keys that describe one build of AMD's are empty.
version_info: dict[str, str | int] = {
    "version": "1.0.0",
    "major": 1,
    "minor": 0,
    "patch": 0,
    "compiler_id": "",
    "compiler_version": "",
    "git_revision": "",
    "library_arch": "",
    "rocm_version": "",
    "system_name": "",
    "system_processor": "",
    "system_version": "",
}


def rangePush(msg: str | bytes) -> int:
    """Opens a range inside this thread's open ones, and returns its depth, from 0."""
    return libpyroctx.roctxRangePush(msg)


def rangePop() -> int:
    """Closes this thread's innermost range. Returns its depth, or -1 if there is none."""
    return libpyroctx.roctxRangePop()


def rangeStart(msg: str | bytes | None) -> int | None:
    """Opens a range that any thread may close, and returns its id. None opens nothing."""
    return None if msg is None else libpyroctx.roctxRangeStart(msg)


def rangeStop(id: int | None = 0) -> None:
    """Closes the range that `rangeStart` returned."""
    if id is not None:
        libpyroctx.roctxRangeStop(id)


def mark(msg: str | bytes | None) -> None:
    """Marks this moment. None marks nothing."""
    if msg is not None:
        libpyroctx.roctxMark(msg)


def profilerPause(tid: int = 0) -> int:
    """Asks the profiler to stop recording. Thread 0 means all threads."""
    return libpyroctx.roctxProfilerPause(tid)


def profilerResume(tid: int = 0) -> int:
    """Asks the profiler to record again. Thread 0 means all threads."""
    return libpyroctx.roctxProfilerResume(tid)


def getThreadId() -> int:
    """The id by which profilers know this thread."""
    return libpyroctx.roctxGetThreadId()


def nameOsThread(name: str | bytes) -> int:
    """Names this thread in the trace."""
    return libpyroctx.roctxNameOsThread(name)


def nameHipDevice(name: str | bytes, device_id: int = 0) -> int:
    """Names a HIP device in the trace."""
    return libpyroctx.roctxNameHipDevice(name, device_id)
