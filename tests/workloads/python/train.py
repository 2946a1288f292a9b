"""A correct training loop. Each mode but `ok` adds something that resembles a classic leak."""
import gc

import torch
from torch.nn.functional import cross_entropy

from common import DEVICE, mode, steps
from models import Net, batch

MODE = mode("ok", "cycle_ok", "exc_ok", "evaltotal_ok", "history")
model = Net().to(DEVICE)
optimiser = torch.optim.AdamW(model.parameters())
kept = []
total_loss = 0


class Record:
    def __init__(self, tensor):
        self.tensor = tensor
        self.callback = self.done  # a cycle, which only the collector frees

    def done(self):
        pass


def note_activation(module, args, out):
    kept.append(out.detach().abs().mean().item())


def reject(x):
    scratch = x.repeat(4, 1)
    raise ValueError(f"bad sample among {len(scratch)}")


def train_step():
    x, y = batch()
    loss = cross_entropy(model(x), y)
    loss.backward()
    optimiser.step()
    optimiser.zero_grad()
    return x, loss


model.fc1.register_forward_hook(note_activation)
if MODE == "cycle_ok":
    gc.disable()  # as large trainers do, against stragglers
for step in steps():
    if MODE == "evaltotal_ok":
        x, y = batch()
        with torch.no_grad():
            total_loss += cross_entropy(model(x), y)
        continue
    x, loss = train_step()
    total_loss += loss.item()
    if MODE == "history":
        kept.append(loss.detach())  # harmless: 512 B a step
    elif MODE == "cycle_ok":
        Record(x * 2)
        if step % 20 == 0:
            gc.collect(0)
    elif MODE == "exc_ok":
        try:
            reject(x)
        except ValueError as error:
            kept.append(str(error))  # the exception itself would keep its frame's tensors
