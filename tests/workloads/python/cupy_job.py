"""A CuPy loop, whose arrays go back to the pool at every step. `leak` keeps one of them."""
import cupy as cp

from common import mode, print_kept, steps

LEAKS = mode("ok", "leak") == "leak"


def smooth(array):
    scratch = cp.empty_like(array)
    cp.multiply(array, 0.5, out=scratch)
    return float(scratch.sum())


ones = cp.ones((1024, 1024), cp.float32)
results = []
for _ in steps():
    smooth(ones)
    result = ones + 1
    results.append(result if LEAKS else float(result.max()))
    del result
print_kept(results if LEAKS else [])
