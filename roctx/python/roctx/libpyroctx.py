"""The functions of librocprofiler-sdk-roctx, under the names of AMD's extension module."""

from __future__ import annotations

import ctypes
import os
from typing import Any

_SONAME = "librocprofiler-sdk-roctx.so.1"

# In a prefix this file is lib/pythonX.Y/site-packages/roctx/libpyroctx.py. A distribution keeps
# modules elsewhere, and its libraries on the loader's path.
_in_prefix = os.path.join(os.path.dirname(os.path.realpath(__file__)), "../../..", _SONAME)
# PyDLL keeps the GIL: giving it up for a marker would let another thread stretch the range.
_library = ctypes.PyDLL(_in_prefix if os.path.exists(_in_prefix) else _SONAME)


def _function(name: str, result: Any, *arguments: Any) -> Any:
    function = _library[name]
    function.restype = result
    function.argtypes = arguments
    return function


_int, _id, _text = ctypes.c_int, ctypes.c_uint64, ctypes.c_char_p
_mark = _function("roctxMarkA", None, _text)
_push = _function("roctxRangePushA", _int, _text)
_pop = _function("roctxRangePop", _int)
_start = _function("roctxRangeStartA", _id, _text)
_stop = _function("roctxRangeStop", None, _id)
_pause = _function("roctxProfilerPause", _int, _id)
_resume = _function("roctxProfilerResume", _int, _id)
_thread_id = _function("roctxGetThreadId", _int, ctypes.POINTER(_id))
_name_thread = _function("roctxNameOsThread", _int, _text)
_name_device = _function("roctxNameHipDevice", _int, _text, _int)


def _bytes(message: str | bytes) -> bytes:
    if isinstance(message, str):
        # A file name that isn't UTF-8 must not raise in the middle of somebody's job.
        return message.encode(errors="backslashreplace")
    if isinstance(message, bytes):
        return message
    raise TypeError(f"a roctx message must be str or bytes, not {type(message).__name__}")


def roctxMark(message: str | bytes) -> None:
    _mark(_bytes(message))


def roctxRangePush(message: str | bytes) -> int:
    return int(_push(_bytes(message)))


def roctxRangePop() -> int:
    return int(_pop())


def roctxRangeStart(message: str | bytes) -> int:
    return int(_start(_bytes(message)))


def roctxRangeStop(range_id: int) -> None:
    _stop(range_id)


def roctxProfilerPause(thread_id: int) -> int:
    return int(_pause(thread_id))


def roctxProfilerResume(thread_id: int) -> int:
    return int(_resume(thread_id))


def roctxGetThreadId() -> int:
    thread_id = _id()
    _thread_id(thread_id)
    return thread_id.value


def roctxNameOsThread(name: str | bytes) -> int:
    return int(_name_thread(_bytes(name)))


def roctxNameHipDevice(name: str | bytes, device_id: int) -> int:
    return int(_name_device(_bytes(name), device_id))
