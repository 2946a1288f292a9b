"""A correct program that generates one long answer, whose KV cache grows to 129 MiB and is then given back.

With `followed` a short answer comes after it. With `last` the program only prints it.
"""
import torch

from common import mode
from models import llama, tokens

MODE = mode("followed", "last")
model = llama(layers=4).eval()


def answer(length):
    prompts = tokens((32, 16))
    result = model.generate(prompts, attention_mask=torch.ones_like(prompts), max_new_tokens=length, do_sample=False,
                            return_dict_in_generate=True)
    cached = sum(layer.keys.nbytes + layer.values.nbytes for layer in result.past_key_values.layers)
    print("cache:", cached >> 20, "MiB")
    return result.sequences


print("ends with", answer(501)[0, -4:].tolist())
if MODE == "followed":
    print("ends with", answer(20)[0, -4:].tolist())
