"""A training loop that knows nothing of rocscope. A launch has as many blocks as its place's number."""

import ctypes
import multiprocessing
import sys

import torch
from torch.profiler import record_function

library = ctypes.CDLL(sys.argv[1])
library.launch.restype = None


class Launch(torch.autograd.Function):
    @staticmethod
    def forward(context, tensor):
        library.launch(1)  # site: 1
        return tensor.clone()

    @staticmethod
    def backward(context, gradient):
        library.launch(2)
        return gradient


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(4, 1)

    def forward(self, batch):
        return Launch.apply(self.linear(batch))  # site: forward


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        with record_function(f"decode in {multiprocessing.current_process().name}"):
            return torch.ones(4)


def train(start_method):
    model = Model()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    optimiser.register_step_pre_hook(lambda *_: library.launch(3))
    workers = {"num_workers": 1, "multiprocessing_context": start_method}
    for batch in torch.utils.data.DataLoader(Samples(), **workers):
        with record_function("step"):
            model(batch).sum().backward()  # site: step
            optimiser.step()
            library.launch(4)


if __name__ == "__main__":
    for method in sys.argv[2:]:
        train(method)
    library.finish()
