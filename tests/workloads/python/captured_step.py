"""A whole training step, correctly captured, and replayed after the cache has been emptied.

The graph's kernels name tensors that were freed during the capture. Its private pool keeps their memory.
"""
import torch

from common import steps
from models import Net, batch

model = Net().cuda()
optimiser = torch.optim.AdamW(model.parameters(), capturable=True)
x, y = batch()


def train_step():
    loss = torch.nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimiser.step()
    return loss.detach()


# PyTorch asks for a warm-up on a side stream before a capture.
side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    for _ in range(3):
        train_step()
        optimiser.zero_grad()
torch.cuda.current_stream().wait_stream(side)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    loss = train_step()
for _ in steps():
    # The large batch gives the cache a block to release at every step.
    for static, fresh in zip((x, y), batch(8192)):
        static.copy_(fresh[:len(static)])
    torch.cuda.empty_cache()
    graph.replay()
print("damaged:", not loss.isfinite().item())
