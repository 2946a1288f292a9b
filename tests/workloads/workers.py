"""Correct PyTorch code that forks data loaders after CUDA has started, and captures a graph."""
import torch

total = torch.zeros(8, device="cuda")
batch = torch.zeros(8, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    total += batch
data = torch.utils.data.TensorDataset(torch.arange(256.0))
for (values,) in torch.utils.data.DataLoader(data, batch_size=8, num_workers=2, pin_memory=True):
    batch.copy_(values)
    graph.replay()
print("sum", total.sum().item())
