"""Parts of PyTorch that its hooks must leave working. It prints what a run without them prints."""

import copy
import os
import pickle
import sys
import threading

import torch
import torch._dynamo
from torch.profiler import profile, record_function

batch = torch.ones(2, 4)


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(4, 4)

    def forward(self, batch):
        with record_function("inside"):
            return self.linear(batch).relu()


def compile_modules():
    graphs = []

    def backend(graph, _):
        graphs.append(len(graph.graph.nodes))
        return graph.forward

    # More classes than one function may have compiled versions.
    torch._dynamo.config.recompile_limit = torch._dynamo.config.cache_size_limit = 2
    hooked = torch.nn.Sequential(Block())
    hooked[0].register_forward_hook(lambda *arguments: arguments[2] + 1)
    models = [Block(), hooked]
    for number in range(3):
        names = {"torch": torch}
        source = f"class Own(torch.nn.Module):\n def forward(self, it): return it + {number}"
        exec(source, names)  # noqa: S102
        models.append(names["Own"]())
    for model in models:
        compiled = torch.compile(model, backend=backend, fullgraph=True)
        assert torch.equal(compiled(batch), compiled(batch))
    print("graphs", graphs)


def profile_steps():
    schedule = torch.profiler.schedule(wait=0, warmup=1, active=2)
    with profile(schedule=schedule) as profiler:
        for _ in range(2):
            with record_function("iteration"):
                Block()(batch)
                profiler.step()
    print("profiled", sorted({event.name for event in profiler.events()}))


def labelled(batch):
    with record_function("scripted"):
        return batch + 1


def transform():
    model = Block()
    wanted = model(batch)
    for other in [
        torch.jit.script(model),
        torch.fx.symbolic_trace(model),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ]:
        assert torch.equal(other(batch), wanted)
    print("scripted", torch.jit.script(labelled)(batch).sum().item())


def end_out_of_order():
    first, second, moved = map(record_function, ["first", "second", "moved"])
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    with record_function("in second"):
        pass
    second.__exit__(None, None, None)
    moved.__enter__()
    thread = threading.Thread(target=moved.__exit__, args=[None] * 3)
    thread.start()
    thread.join()
    try:
        torch.nn.Bilinear(1, 1, 1)(batch)
    except TypeError:
        with record_function("after all"):
            pass


def backward_on_a_device():
    """PyTorch gives any device but the CPU a thread, as it does a GPU."""
    torch.utils.backend_registration._setup_privateuseone_for_python_backend("made_up")

    def on_device():
        return torch._C._acc.create_empty_tensor([1], torch.float32)

    class Step(torch.autograd.Function):
        @staticmethod
        def forward(context, tensor):
            return on_device()

        @staticmethod
        def backward(context, gradient):
            with record_function("on the device"):
                print("own thread", threading.get_ident() != main_thread)

    main_thread = threading.get_ident()
    # The pass finishes on the thread of its leaf.
    for leaf in [torch.ones(1), on_device()]:
        Step.apply(leaf.requires_grad_()).backward(on_device())


if __name__ == "__main__":
    for name in sys.argv[1:]:
        globals()[name]()
    # The device's thread may still want the GIL, and would abort an interpreter that is ending.
    sys.stdout.flush()
    os._exit(0)
