"""For the jobs that try PyTorch's allocators and its graphs' private pools."""
import gc
import os

import torch


def between_steps():
    """With EMPTY_CACHE=1 freed blocks go back to the driver, which otherwise never hears of them."""
    if os.environ.get("EMPTY_CACHE") == "1":
        torch.cuda.empty_cache()


def print_allocator():
    """Shows that the setting in the environment took effect. Call it while a tensor is alive."""
    name = torch.cuda.get_allocator_backend() if torch.cuda.is_initialized() else "none"
    if name == "native":
        segments = torch.cuda.memory_snapshot()
        if not segments:
            name = "uncached"
        elif any(segment["is_expandable"] for segment in segments):
            name = "expandable"
    print("allocator:", name)


def print_graphs():
    """Shows that graphs were captured, which torch.compile may silently decline to do."""
    print("graphs:", sum(type(thing) is torch.cuda.CUDAGraph for thing in gc.get_objects()))
