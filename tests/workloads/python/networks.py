"""Correct training of a ResNet or of a small Llama, whose kernels come from PyTorch, cuDNN and cuBLAS."""
import torch

from allocator import between_steps, print_allocator
from common import DEVICE, mode, steps
from models import CLASSES, llama, tokens


def resnet_loss(model):
    images = torch.randn(32, 3, 64, 64, pin_memory=DEVICE == "cuda").to(DEVICE, non_blocking=True)
    return torch.nn.functional.cross_entropy(model(images), torch.randint(CLASSES, (len(images),), device=DEVICE))


def llama_loss(model):
    ids = tokens()
    return model(input_ids=ids, labels=ids).loss


if mode("resnet", "llama") == "resnet":
    from torchvision.models import resnet18
    model, loss_of = resnet18(num_classes=CLASSES).to(DEVICE), resnet_loss
else:
    model, loss_of = llama(layers=2), llama_loss
optimiser = torch.optim.AdamW(model.parameters())
for _ in steps():
    loss_of(model).backward()
    optimiser.step()
    optimiser.zero_grad()
    between_steps()
print_allocator()
