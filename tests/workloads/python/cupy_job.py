"""A correct CuPy loop, whose arrays go back to the pool at every step."""
import cupy as cp

from common import steps


def smooth(array):
    scratch = cp.empty_like(array)
    cp.multiply(array, 0.5, out=scratch)
    return float(scratch.sum())


ones = cp.ones((1024, 1024), cp.float32)
results = []
for _ in steps():
    smooth(ones)
    results.append(float((ones + 1).max()))
