"""Drives the profiler of JAX's ROCm plugin twice, as jaxlib would, and prints each result's events."""

import ctypes
import json
import os
import sys
from ctypes import POINTER, Structure, c_char_p, c_int, c_size_t, c_void_p

PROFILER_EXTENSION = 1
# A ProfileOptions message: host_tracer_level 2, device_tracer_level 1, version 1.
OPTIONS = bytes([2 << 3, 2, 3 << 3, 1, 5 << 3, 1])
Function = ctypes.CFUNCTYPE(c_void_p, c_void_p)


class Api(Structure):
    _fields_ = [("size", c_size_t), ("extensions", c_void_p)]


class Profiler(Structure):
    _fields_ = [("size", c_size_t), ("private", c_void_p), ("errors", c_void_p * 3)] + [
        (name, Function) for name in ("create", "destroy", "start", "stop", "collect")
    ]


class Extension(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("type", c_int),
        ("next", c_void_p),
        ("api", POINTER(Profiler)),
    ]


def call(function, *words):
    """Calls a function whose argument is a struct of words, led by its size; returns the words."""
    arguments = (c_size_t * (len(words) + 1))(8 * (len(words) + 1), *words)
    assert not function(arguments), "the plugin returned an error"
    return arguments[1:]


def message(data):
    """Decodes one level of protobuf into the values of each field number."""
    position, fields = 0, {}

    def varint():
        nonlocal position
        value = shift = 0
        while True:
            byte = data[position]
            position += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    while position < len(data):
        number, wire = divmod(varint(), 8)
        if wire == 0:
            value = varint()
        else:
            length = varint() if wire == 2 else {1: 8, 5: 4}[wire]
            value = data[position : position + length]
            position += length
        fields.setdefault(number, []).append(value)
    return fields


def events(space):
    """Yields the plane, name and nanoseconds of each event in an XSpace message."""
    for plane in map(message, message(space)[1]):
        entries = map(message, plane.get(4, []))
        names = {entry[1][0]: message(entry[2][0])[2][0].decode() for entry in entries}
        for line in map(message, plane.get(3, [])):
            for event in map(message, line.get(4, [])):
                yield (
                    plane[2][0].decode(),
                    names[event[1][0]],
                    event.get(3, [0])[0] // 1000,
                )


plugin_path, workload = sys.argv[1:]
# ctypes always binds at once, and the stand-in libraries lack most functions.
libc = ctypes.CDLL(None)
libc.dlopen.restype = c_void_p
libc.dlerror.restype = c_char_p
handle = libc.dlopen(plugin_path.encode(), os.RTLD_LAZY)
assert handle, libc.dlerror()
plugin = ctypes.CDLL(plugin_path, handle=handle)
plugin.GetPjrtApi.restype = POINTER(Api)

extension = Extension.from_address(plugin.GetPjrtApi().contents.extensions)
while extension.type != PROFILER_EXTENSION:
    extension = Extension.from_address(extension.next)
api = extension.api.contents

gpu = ctypes.CDLL(workload)
for launches in (3, 5):
    gpu.softmax(900_000)
    gpu.synchronize()

    *_, profiler = call(
        api.create, ctypes.cast(OPTIONS, c_void_p).value, len(OPTIONS), 0
    )
    call(api.start, profiler)
    for _ in range(launches):
        gpu.gemm(100_000)
    gpu.softmax(30_000)
    gpu.synchronize()
    call(api.stop, profiler)
    _, result, size = call(api.collect, profiler, 0, 0)
    print(json.dumps(list(events(ctypes.string_at(result, size).removesuffix(b"\0")))))
    call(api.destroy, profiler)
