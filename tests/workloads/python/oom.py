"""A hook keeps 128 MiB a step, until PyTorch refuses to go beyond 3% of the GPU. No call to CUDA fails."""
import torch

from common import DEVICE, mode, print_kept
from models import Net, batch

mode("fraction")
torch.cuda.set_per_process_memory_fraction(0.03)
model = Net().to(DEVICE)
optimiser = torch.optim.AdamW(model.parameters())
kept = []
model.fc1.register_forward_hook(lambda module, args, out: kept.append(out.detach()))
try:
    for _ in range(400):
        x, y = batch(16384)
        torch.nn.functional.cross_entropy(model(x), y).backward()
        optimiser.step()
        optimiser.zero_grad()
finally:
    print_kept(kept)
