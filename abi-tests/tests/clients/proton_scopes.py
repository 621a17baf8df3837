"""Profiles kernels under nested scopes with Proton, and prints the profile."""

import ctypes
import sys
from pathlib import Path

import triton.profiler as proton

backend, workload = sys.argv[1:]
# HIP comes after Triton, whose own LLVM crashes if HIP's is loaded first.
gpu = ctypes.CDLL(workload)
roctx = ctypes.CDLL("libroctx64.so")

gpu.gemm(900_000)
gpu.synchronize()

session = proton.start("profile", backend=backend)
with proton.scope("forward"):
    for _ in range(3):
        gpu.gemm(100_000)
    with proton.scope("attention"):
        gpu.gemm(20_000)
        gpu.softmax(30_000)
        gpu.softmax(40_000)

proton.deactivate(session)
gpu.softmax(800_000)
proton.activate(session)

roctx.roctxRangePushA(b"backward")
for _ in range(50):
    gpu.gemm(10_000)
roctx.roctxRangePop()
proton.finalize()

print(Path("profile.hatchet").read_text())
