"""A training loop and the classic mistakes, one for each mode. The correct modes add what resembles one.

`short` and `then_eval` leak as `hook` does: in eight large steps, and before an evaluation that lasts for EVAL_SECS.
"""
import gc

import torch
from torch.nn.functional import cross_entropy

from common import DEVICE, mode, print_kept, steps
from models import Net, batch

MODE = mode("ok", "cycle_ok", "exc_ok", "evaltotal_ok", "history",
            "hook", "cycle", "exc", "evaltotal", "grad", "short", "epoch", "then_eval")
STEPS_IN_EPOCH = 50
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


def keep_activation(module, args, out):
    kept.append(out.detach())


def note_activation(module, args, out):
    kept.append(out.detach().abs().mean().item())


def reject(x):
    scratch = x.repeat(4, 1)
    raise ValueError(f"bad sample among {len(scratch)}")


def train_step(size=256):
    x, y = batch(size)
    loss = cross_entropy(model(x), y)
    loss.backward()
    if MODE == "grad":
        kept.append(model.fc1.weight.grad)
    optimiser.step()
    optimiser.zero_grad()
    return x, loss


def after_step(step, x, loss):
    if MODE == "history":
        kept.append(loss.detach())  # harmless: 512 B a step
    elif MODE in ("cycle", "cycle_ok"):
        Record(x * 2)
        if MODE == "cycle_ok" and step % 20 == 0:
            gc.collect(0)
    elif MODE == "epoch" and step % STEPS_IN_EPOCH == 0:
        kept.append({name: tensor.clone() for name, tensor in model.state_dict().items()})


def saved_for_backward(loss):
    """The activations that an autograd graph keeps."""
    weights = {parameter.data_ptr() for parameter in model.parameters()}
    saved = {}
    nodes = [loss.grad_fn]
    while nodes:
        node = nodes.pop()
        values = (getattr(node, name) for name in dir(node) if name.startswith("_saved_"))
        saved |= {value.data_ptr(): value for value in values if torch.is_tensor(value)}
        nodes += [earlier for earlier, _ in node.next_functions if earlier]
    return [tensor for address, tensor in saved.items() if address not in weights]


def leaked():
    if MODE == "cycle":
        return [thing.tensor for thing in gc.get_objects() if type(thing) is Record]
    if MODE == "exc":
        frames = [error.__traceback__.tb_next.tb_frame for error in kept if isinstance(error, ValueError)]
        return [tensor for frame in frames for tensor in frame.f_locals.values()]
    if MODE == "evaltotal":
        return saved_for_backward(total_loss)
    if MODE == "epoch":
        return [tensor for checkpoint in kept if isinstance(checkpoint, dict) for tensor in checkpoint.values()]
    return filter(torch.is_tensor, kept)


hook = model.fc1.register_forward_hook(keep_activation if MODE in ("hook", "short", "then_eval") else note_activation)
if MODE in ("cycle", "cycle_ok"):
    gc.disable()  # as large trainers do, against stragglers
if MODE == "short":
    for _ in range(8):
        train_step(8192)
elif MODE in ("evaltotal", "evaltotal_ok"):
    for _ in steps():
        x, y = batch()
        with torch.set_grad_enabled(MODE == "evaltotal"):
            loss = cross_entropy(model(x), y)
        total_loss += loss
else:
    for step in steps():
        x, loss = train_step()
        total_loss += loss.item()
        after_step(step, x, loss)
        if MODE in ("exc", "exc_ok"):
            try:
                reject(x)
            except ValueError as error:
                kept.append(error if MODE == "exc" else str(error))  # an exception keeps its frames' tensors
if MODE == "then_eval":
    hook.remove()
    for _ in steps("EVAL_"):
        with torch.no_grad():
            model(batch()[0])
print_kept(leaked())
