"""Gives PyTorch a CUDA version and NVTX as its import ends, when it looks for device backends."""

import ctypes
import importlib.metadata
import sys

nvtx = ctypes.CDLL(sys.argv[1])


def entry_points(**_):
    torch = sys.modules["torch"]
    torch.version.cuda, torch._C._nvtx = "13.0", nvtx
    return []


importlib.metadata.entry_points = entry_points
torch = importlib.import_module("torch")
with torch.profiler.record_function("step"):
    torch.nn.ReLU()(torch.ones(1))
print(ctypes.c_int.in_dll(nvtx, "pushes").value, "pushes")
