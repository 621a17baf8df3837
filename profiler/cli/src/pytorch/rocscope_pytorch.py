"""Wraps the places in PyTorch that become ranges.

While `torch.compile` traces a wrapper, it sees only the call of the original. PyTorch's own labels
cover optimisers and the wait for a batch.
"""

from __future__ import annotations

import contextlib
import functools
import sys
from _thread import get_ident
from collections.abc import Callable
from typing import Any

from rocscope_ranges import Ranges, nvtx, roctx


def install(torch: Any) -> None:
    # A PyTorch that lacks any of these fails here, and stays as it is.
    is_traced = torch.compiler.is_dynamo_compiling
    label, autograd = torch.autograd.profiler.record_function, torch.autograd
    fetch = sys.modules["torch.utils.data._utils.fetch"]
    fetchers = fetch._MapDatasetFetcher, fetch._IterableDatasetFetcher
    ranges = Ranges(nvtx(torch) if torch.version.cuda else roctx())
    run_backward = _as_backward(autograd._engine_run_backward, torch, ranges)

    def in_range(function: Any, name: Callable[[Any], str]) -> Any:
        @functools.wraps(function)
        def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> Any:
            if is_traced():
                return function(self, *args, **kwargs)
            ranges.begin(self, name(self))
            try:
                return function(self, *args, **kwargs)
            finally:
                ranges.end(self)

        return wrapper

    module = torch.nn.Module
    module.__call__ = in_range(
        module.__call__, lambda it: f"nn.Module: {type(it).__name__}"
    )
    for fetcher in fetchers:
        fetcher.fetch = in_range(fetcher.fetch, lambda _: "DataLoader.fetch")
    autograd._engine_run_backward = autograd.graph._engine_run_backward = run_backward
    _hook_labels(label, is_traced, ranges)


def _hook_labels(label: Any, is_traced: Callable[[], bool], ranges: Ranges) -> None:
    original_enter, original_exit = label.__enter__, label.__exit__

    @functools.wraps(original_enter)
    def enter(self: Any) -> Any:
        result = original_enter(self)
        if not is_traced():
            # The steps of PyTorch's profiler turn over inside whatever ranges are open.
            if self.name.startswith("ProfilerStep#"):
                ranges.begin_unnested(self, self.name)
            else:
                ranges.begin(self, self.name)
        return result

    @functools.wraps(original_exit)
    def leave(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_traced():
            ranges.end(self)
        return original_exit(self, *args, **kwargs)

    label.__enter__, label.__exit__ = enter, leave


def _as_backward(function: Any, torch: Any, ranges: Ranges) -> Any:
    """A GPU's share of the pass runs on a thread of PyTorch's, which needs a range of its own."""
    engine = torch.autograd.Variable._execution_engine

    class Errand(torch.autograd.Function):  # type: ignore[misc]
        """A graph of one node, which does no arithmetic."""

        @staticmethod
        def forward(context: Any, _: Any, output: Any, work: Callable[[], None]) -> Any:
            context.work = work
            return output.detach()

        @staticmethod
        def backward(context: Any, _: Any) -> tuple[None, None, None]:
            context.work()
            return None, None, None

    def run_on_thread_of(output: Any, work: Callable[[], None]) -> None:
        # The pass itself may have failed, and its error is the one to show.
        with contextlib.suppress(Exception), torch.enable_grad():
            leaf, output = (
                torch.empty(0, device="cpu", requires_grad=True),
                output.detach(),
            )
            roots = (Errand.apply(leaf, output, work),)
            function(
                roots,
                (output,),
                False,
                False,
                (),
                allow_unreachable=True,
                accumulate_grad=True,
            )

    @functools.wraps(function)
    def wrapper(outputs: Any, *args: Any, **kwargs: Any) -> Any:
        caller = get_ident()
        # The output by which each other thread came to have a range.
        open_on: dict[int, Any] = {}

        def begin_here(output: Any, _: object) -> None:
            if get_ident() != caller and get_ident() not in open_on:
                open_on[get_ident()] = output
                ranges.begin(open_on, "backward (autograd thread)")
                engine.queue_callback(end_here)

        def end_here() -> None:
            if open_on.pop(get_ident(), None) is not None:
                ranges.end(open_on)

        hooks = [
            it.grad_fn.register_prehook(functools.partial(begin_here, it))
            for it in ([] if _is_autograd_compiled() else outputs)
            if getattr(it, "grad_fn", None) is not None
        ]
        ranges.begin(hooks, "backward")
        try:
            return function(outputs, *args, **kwargs)
        finally:
            # Callbacks run on the thread that finishes last, and not after an error.
            for output in list(open_on.values()):
                run_on_thread_of(output, end_here)
            ranges.end(hooks)
            for hook in hooks:
                hook.remove()

    return wrapper


def _is_autograd_compiled() -> bool:
    """A hook would then become part of the compiled graph."""
    module = sys.modules.get("torch._dynamo.compiled_autograd")
    return bool(getattr(module, "compiled_autograd_enabled", False))
