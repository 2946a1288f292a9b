"""Correct mixed-precision training with Accelerate, on batches of changing size.

`sorted` makes them ever larger. `finder` is the usual search for a batch size, which runs out of memory on purpose.
"""
import random

import torch
from accelerate import Accelerator, find_executable_batch_size

from common import DEVICE, mode, steps
from models import Net, batch

MODE = mode("ok", "sorted", "finder")
accelerator = Accelerator(mixed_precision="bf16", cpu=DEVICE == "cpu")
model = Net()
model, optimiser = accelerator.prepare(model, torch.optim.AdamW(model.parameters()))


def train_step(size):
    x, y = batch(size)
    accelerator.backward(torch.nn.functional.cross_entropy(model(x), y))
    optimiser.step()
    optimiser.zero_grad()


def train(size):
    for _ in steps():
        train_step(size)


if MODE == "finder":
    # The first two sizes need 1 TiB and 512 GiB, so they fail at once and take nothing from others on the GPU.
    # As a decorator the search ignores `reduce_batch_size_fn`, and goes on to fill the memory.
    find_executable_batch_size(train, starting_batch_size=1 << 29,
                               reduce_batch_size_fn=iter([1 << 28, 1024]).__next__)()
else:
    for step in steps():
        train_step(64 + 24 * step if MODE == "sorted" else random.randint(64, 8192))
