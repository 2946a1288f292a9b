#!/usr/bin/env python3
"""Time the pauses in which gpuleak looks for holders, on a GPU, in a loop of 300 steps that keeps a tensor in each.

A pause is what a step takes beyond 1 ms more than the median. Run it with the Python that has PyTorch.
"""
import argparse
import json
import statistics
import subprocess
import sys
import tempfile

LOOP = """
import gc, json, sys, time, torch
from transformers import LlamaForCausalLM  # for a heap of the usual size
class Record:
    def __init__(self, tensor): self.tensor, self.me = tensor, self
gc.disable()
torch.empty(1 << 30, dtype=torch.uint8, device="cuda")  # so that the pool need not grow
x, kept, times = torch.ones(1 << 19, device="cuda") * 2, [], []
keep = {"nothing": len, "a list": kept.append, "a cycle": Record}[sys.argv[1]]
for _ in range(300):
    time.sleep(0.01)
    start = time.perf_counter()
    keep(x * 2)
    times.append(time.perf_counter() - start)
print(json.dumps([len(gc.get_objects()), times[1:]]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cli", default="build/report/gpuleak")
    args = parser.parse_args()
    print("| Held by | Objects | Pauses | The longest | All | Named |\n|---|---|---|---|---|---|")
    for holder in ("nothing", "a list", "a cycle"):
        with tempfile.TemporaryDirectory() as scratch:
            command = [args.cli, "run", "--pools", "--dir", scratch, "--", sys.executable, "-c", LOOP, holder]
            done = subprocess.run(command, check=True, capture_output=True, text=True)
        objects, times = json.loads(done.stdout)
        usual = statistics.median(times)
        pauses = [(time - usual) * 1000 for time in times if time > usual + 0.001]
        print(f"| {holder} | {objects:,} | {len(pauses)} | {max(pauses, default=0):.0f} ms | {sum(pauses):.0f} ms | "
              f"{'yes' if 'held by' in done.stderr else 'no'} |")


if __name__ == "__main__":
    main()
