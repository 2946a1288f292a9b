"""Correct graphs whose kernels name freed tensors. The private pool that the graphs share keeps that memory.

`shared` captures two graphs by hand. `callables` trains two layers that make_graphed_callables has captured.
"""
import torch
from torch import nn

from allocator import print_graphs
from common import mode, steps
from models import CLASSES, WIDTH, batch

SIZE = 1 << 20


def shared():
    x = torch.ones(SIZE, device="cuda")
    x * 2 + 1  # loads the kernels before the capture
    first, second = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(first):
        hidden = x * 2 + 1
    with torch.cuda.graph(second, pool=first.pool()):
        y = (hidden + 1) * 3
    del hidden  # only a further capture into this pool could get its memory
    damaged = False
    for step in steps():
        x.fill_(step)
        torch.cuda.empty_cache()
        first.replay()
        bystander = torch.zeros(SIZE, device="cuda")
        second.replay()
        damaged |= bool((y != 6 * step + 6).any() or bystander.any())
    print("damaged:", damaged)
    print_graphs()


def callables():
    front = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)).cuda()
    back = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, CLASSES)).cuda()
    optimiser = torch.optim.AdamW([*front.parameters(), *back.parameters()])
    samples = (batch()[0],), (batch()[0].requires_grad_(),)
    front, back = torch.cuda.make_graphed_callables((front, back), samples)
    for _ in steps():
        x, y = batch()
        loss = nn.functional.cross_entropy(back(front(x)), y)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    print("damaged:", not loss.isfinite().item())
    print_graphs()


if mode("shared", "callables") == "shared":
    shared()
else:
    callables()
