"""Times a small Llama, whose steps are bound by the host, in microseconds for each step or token.

Each line on stdin gets one round, of training and of generating in turn.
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


rounds = [(train, 10), (generate, 20)]
for work, count in rounds:
    microseconds_each(work, count)
for _, (work, count) in zip(sys.stdin, itertools.cycle(rounds)):
    print(f"{work.__name__} {microseconds_each(work, count):.0f} us", flush=True)
