"""Times a small Llama, whose steps are bound by the host, in microseconds for each step or token.

One copy runs under each tool, and they take turns on command. Once it has printed "ready", each line on stdin gets one
round: `train`, `generate`, or for an empty line each of them in turn.
"""
import itertools
import sys
import time

import torch

from common import DEVICE
from models import llama, tokens

model = llama(layers=4)
optimiser = torch.optim.AdamW(model.parameters())
ids = tokens()


def train(count):
    for _ in range(count):
        model(input_ids=ids, labels=ids).loss.backward()
        optimiser.step()
        optimiser.zero_grad()


def generate(count):
    model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=count, do_sample=False)


def microseconds_each(work, count):
    start = time.perf_counter()
    work(count)
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return (time.perf_counter() - start) / count * 1e6


rounds = {"train": (train, 10), "generate": (generate, 20)}
for work, count in rounds.values():
    microseconds_each(work, count)
print("ready", flush=True)
for line, in_turn in zip(sys.stdin, itertools.cycle(rounds)):
    name = line.strip() or in_turn
    print(f"{name} {microseconds_each(*rounds[name]):.0f} us", flush=True)
