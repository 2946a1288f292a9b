"""PyTorch asks for more than any GPU has."""
import torch

weights = torch.empty(1 << 30, dtype=torch.uint8, device="cuda")
activations = torch.empty(1 << 40, dtype=torch.uint8, device="cuda")
