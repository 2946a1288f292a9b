"""Correct training under torch.compile's CUDA graphs. A break makes two forward and two backward graphs in one pool.

The model needs few generated kernels, since each takes a while to compile.
"""
import torch
from torch import nn

from allocator import print_graphs
from common import DEVICE, steps
from models import CLASSES, WIDTH, batch


class Broken(nn.Module):
    def __init__(self):
        super().__init__()
        self.front = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.middle = nn.Linear(4 * WIDTH, WIDTH, bias=False)
        self.head = nn.Linear(WIDTH, CLASSES, bias=False)

    def forward(self, x):
        hidden = self.front(x).relu()
        torch._dynamo.graph_break()
        return self.head(self.middle(hidden).tanh())


model = torch.compile(Broken().to(DEVICE), mode="reduce-overhead")
optimiser = torch.optim.SGD(model.parameters(), 0.01)
for _ in steps():
    torch.compiler.cudagraph_mark_step_begin()
    x, y = batch()
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimiser.step()
    optimiser.zero_grad()
print("damaged:", not loss.isfinite().item())
print_graphs()
