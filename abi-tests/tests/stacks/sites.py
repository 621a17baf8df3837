"""Launches kernels from known lines, through ctypes, which releases the GIL."""

import ctypes
import sys
import threading
from collections.abc import Iterator

library = ctypes.CDLL(sys.argv[1])


class Model:
    def __init__(self) -> None:
        library.launch(1)  # site: 1


def batches() -> Iterator[None]:
    yield library.launch(2)  # site: 2


def called_back() -> None:
    library.launch(3)  # site: 3


def größe_步() -> None:
    library.launch(4)  # site: 4


def descend(depth: int) -> None:
    if depth:
        descend(depth - 1)
    else:
        library.launch(5)


def train() -> None:
    for _ in range(50):
        Model()  # site: model
    list(batches())  # site: batches
    library.call_back(ctypes.CFUNCTYPE(None)(called_back))  # site: call_back
    thread = threading.Thread(target=größe_步)
    thread.start()
    thread.join()
    descend(400)
    # Each code object is freed before the next is made, which is likely to take its place.
    for blocks in (6, 7):
        exec(compile(f"library.launch({blocks})", f"a;b\n{blocks}.py", "exec"))  # noqa: S102


train()  # site: train
library.finish()
