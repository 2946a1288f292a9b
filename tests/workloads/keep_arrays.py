"""A CuPy loop that keeps one array a step."""
import time

import cupy as cp

kept = []
for step in range(400):
    scratch = cp.ones(1 << 18) * step
    kept.append(cp.zeros(1 << 20, dtype=cp.float32))
    time.sleep(0.01)
print(len(kept))
