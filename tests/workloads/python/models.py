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
        # A line for each layer, so that a finding's line says which tensor it is about.
        hidden = self.fc1(x)
        hidden = nn.functional.gelu(hidden)
        hidden = self.fc2(hidden)
        hidden = self.norm(hidden + x)
        return self.head(hidden)


def batch(size=256):
    x = torch.randn(size, WIDTH, device=DEVICE)
    y = torch.randint(CLASSES, (size,), device=DEVICE)
    return x, y


def llama(layers):
    from transformers import LlamaConfig, LlamaForCausalLM  # slow to import, and few jobs need it
    config = LlamaConfig(vocab_size=VOCABULARY, hidden_size=256, intermediate_size=688, num_hidden_layers=layers,
                         num_attention_heads=4, num_key_value_heads=4, max_position_embeddings=8192, pad_token_id=0,
                         eos_token_id=None)
    return LlamaForCausalLM(config).to(DEVICE)


def tokens(shape=(8, 128)):
    return torch.randint(1, VOCABULARY, shape, device=DEVICE)
