"""PyTorch's two classic lifetime faults, `reuse` and `graph`, and their cures. It prints whether data was damaged."""
import torch

from allocator import between_steps, print_allocator
from common import mode

MODE = mode("reuse_ok", "reuse", "graph_ok", "graph")
SIZE = 1 << 20

x = torch.ones(SIZE, device="cuda")
if MODE.startswith("reuse"):
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        side.wait_stream(torch.cuda.default_stream())
        torch.cuda._sleep(1), x * 2  # loads the kernels, which would otherwise wait for the device
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(400_000_000)
        y = x * 2
    if MODE == "reuse_ok":
        x.record_stream(side)
    del x  # the fault of `reuse`: its block goes back to the default stream while `side` has yet to read it
    between_steps()
    next_owner = torch.zeros(SIZE, device="cuda")
    torch.cuda.synchronize()
    expected = 2
else:
    x * 2  # loads the kernel before the capture
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = x * 2
    if MODE == "graph_ok":
        x.fill_(3.0)
    else:
        x = torch.full((SIZE,), 3.0, device="cuda")
    between_steps()
    next_owner = torch.zeros(SIZE, device="cuda")
    graph.replay()  # the fault of `graph`: it still names the old tensor
    expected = 6
print("damaged:", y[0].item() != expected)
print_allocator()
