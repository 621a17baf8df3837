"""Ranges that may end in any order and on any thread, on top of roctx's or NVTX's, which nest."""

from __future__ import annotations

import ctypes
from _thread import get_ident
from collections.abc import Callable
from typing import Any, NamedTuple


class Markers(NamedTuple):
    push: Callable[[bytes], object]
    pop: Callable[[], object]
    start: Callable[[bytes], int]
    stop: Callable[[int], object]


def roctx() -> Markers:
    # PyDLL keeps the GIL: giving it up for a marker would let another thread stretch the range.
    library = ctypes.PyDLL("librocprofiler-sdk-roctx.so.1")
    start, stop = library.roctxRangeStartA, library.roctxRangeStop
    start.restype, stop.argtypes = ctypes.c_uint64, [ctypes.c_uint64]
    return Markers(library.roctxRangePushA, library.roctxRangePop, start, stop)


def nvtx(torch: Any) -> Markers:
    it = torch._C._nvtx
    return Markers(it.rangePushA, it.rangePop, it.rangeStartA, it.rangeEnd)


class _Range:
    __slots__ = ("owner", "text")

    def __init__(self, owner: object, text: bytes) -> None:
        # None once it has ended.
        self.owner = owner
        self.text = text


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


class Ranges:
    """Any object may own a range. Ending one ends that owner's latest."""

    def __init__(self, markers: Markers) -> None:
        self._markers = markers
        self._stacks: dict[int, list[_Range]] = {}
        self._started: dict[int, int] = {}

    def begin(self, owner: object, text: str) -> None:
        stack = self._stacks.setdefault(get_ident(), [])
        if stack and stack[-1].owner is None:
            self._drop_ended(stack)
        opened = _Range(owner, _encode(text))
        stack.append(opened)
        self._markers.push(opened.text)

    def begin_unnested(self, owner: object, text: str) -> None:
        self._started[id(owner)] = self._markers.start(_encode(text))

    def end(self, owner: object) -> None:
        thread = get_ident()
        stack = self._stacks.get(thread)
        if stack and stack[-1].owner is owner:
            self._markers.pop()
            stack.pop()
        elif id(owner) in self._started:
            self._markers.stop(self._started.pop(id(owner)))
        else:
            self._mark_ended(owner, [stack or [], *self._stacks.values()])
            self._drop_ended(stack or [])
        if not stack:
            self._stacks.pop(thread, None)

    @staticmethod
    def _mark_ended(owner: object, stacks: list[list[_Range]]) -> None:
        """Only a range's own thread can pop it."""
        for stack in stacks:
            for opened in stack[::-1]:
                if opened.owner is owner:
                    opened.owner = None
                    return

    def _drop_ended(self, stack: list[_Range]) -> None:
        """The ranges inside one that has ended go on as new ones."""
        ended = [index for index, it in enumerate(stack) if it.owner is None]
        if ended:
            for _ in stack[ended[0] :]:
                self._markers.pop()
            stack[ended[0] :] = [it for it in stack[ended[0] :] if it.owner is not None]
            for opened in stack[ended[0] :]:
                self._markers.push(opened.text)
