"""Training from a data loader with workers, whose pinned batches are copied without blocking. `leak` keeps them."""
import torch

from common import DEVICE, mode, print_kept, steps
from models import CLASSES, WIDTH, Net

LEAKS = mode("ok", "leak") == "leak"
data = torch.utils.data.TensorDataset(torch.randn(8192, WIDTH), torch.randint(CLASSES, (8192,)))
model = Net().to(DEVICE)
optimiser = torch.optim.SGD(model.parameters(), 0.01)
loader = torch.utils.data.DataLoader(data, batch_size=512, num_workers=2, pin_memory=True)
seen = []


def batches():
    while True:
        yield from loader


for _, (x, y) in zip(steps(), batches()):
    logits = model(x.to(DEVICE, non_blocking=True))
    torch.nn.functional.cross_entropy(logits, y.to(DEVICE, non_blocking=True)).backward()
    optimiser.step()
    optimiser.zero_grad()
    if LEAKS:
        seen.append(x)
print_kept(seen)
