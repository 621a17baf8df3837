"""Loads a tool into a Python process that has long been making markers, from threads and a child."""

import ctypes
import os
import sys
import threading

roctx = ctypes.CDLL("libroctx64.so.4")
roctx.roctxMarkA(b"before the tool")
ctypes.CDLL(sys.argv[1])

threads = [threading.Thread(target=roctx.roctxMarkA, args=(b"thread",)) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()

if os.fork() == 0:
    roctx.roctxMarkA(b"child")
else:
    os.wait()
