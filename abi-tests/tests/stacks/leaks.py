"""Allocates in each step, and never frees."""

import ctypes
import sys

library = ctypes.CDLL(sys.argv[1])


def step() -> None:
    memory, size = ctypes.c_void_p(), ctypes.c_size_t(4 << 20)
    assert library.hipMalloc(ctypes.byref(memory), size) == 0  # site: allocation
    library.launch(1)  # site: launch
    library.finish()


for _ in range(20):
    step()
