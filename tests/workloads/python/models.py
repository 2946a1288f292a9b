"""The PyTorch jobs' models and data."""
import torch
from torch import nn

from common import DEVICE

WIDTH = 512
CLASSES = 10
VOCABULARY = 2000


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc1 = nn.Linear(WIDTH, 4 * WIDTH)
        self.fc2 = nn.Linear(4 * WIDTH, WIDTH)
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Linear(WIDTH, CLASSES)

    def forward(self, x):
        return self.head(self.norm(self.fc2(nn.functional.gelu(self.fc1(x))) + x))


def batch(size=256):
    return torch.randn(size, WIDTH, device=DEVICE), torch.randint(CLASSES, (size,), device=DEVICE)


def llama(layers):
    from transformers import LlamaConfig, LlamaForCausalLM  # slow to import, and few jobs need it
    config = LlamaConfig(vocab_size=VOCABULARY, hidden_size=256, intermediate_size=688, num_hidden_layers=layers,
                         num_attention_heads=4, num_key_value_heads=4, max_position_embeddings=8192, pad_token_id=0,
                         eos_token_id=None)
    return LlamaForCausalLM(config).to(DEVICE)


def tokens():
    return torch.randint(1, VOCABULARY, (8, 128), device=DEVICE)
