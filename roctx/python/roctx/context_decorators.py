"""Scopes that serve both in a `with` statement and as decorators."""

from __future__ import annotations

from contextlib import ContextDecorator

from . import libpyroctx


class RoctxRange(ContextDecorator):
    """A range on the calling thread. Without a message there is none."""

    def __init__(self, msg: str | bytes | None = None) -> None:
        self.msg = msg

    def __enter__(self) -> object:
        """Returns the range's depth, or this object if there is no range."""
        return self if self.msg is None else libpyroctx.roctxRangePush(self.msg)

    def __exit__(self, *exception: object) -> None:
        if self.msg is not None:
            libpyroctx.roctxRangePop()


class RoctxProfiler(ContextDecorator):
    """Resumes the profiler for the scope, and pauses it afterwards."""

    def __init__(self, tid: int = 0) -> None:
        self.tid = tid

    def __enter__(self) -> int:
        return libpyroctx.roctxProfilerResume(self.tid)

    def __exit__(self, *exception: object) -> None:
        libpyroctx.roctxProfilerPause(self.tid)
