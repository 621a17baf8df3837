"""Marks through both roctx libraries, in the main process and in each kind of worker."""

import ctypes
import multiprocessing


def work(name):
    for library, age in (("libroctx64.so", "old"), ("librocprofiler-sdk-roctx.so.1", "new")):
        roctx = ctypes.CDLL(library)
        roctx.roctxRangePushA(f"{name} {age}".encode())
        roctx.roctxRangePop()


if __name__ == "__main__":
    work("main")
    for method in ("fork", "spawn", "forkserver"):
        worker = multiprocessing.get_context(method).Process(target=work, args=(method,))
        worker.start()
        worker.join()
