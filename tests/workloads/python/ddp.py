"""Correct training with DistributedDataParallel on one rank, from batches that are copied ahead on a side stream.

On one rank NCCL has nothing to do for a sum in place. For the mean that `averaged` asks for, it launches a kernel.
"""
import os

import torch
import torch.distributed as dist

from common import mode, steps
from models import CLASSES, WIDTH, Net

MODE = mode("ok", "averaged")


def prefetched():
    side = torch.cuda.Stream()

    def start_copy():
        on_host = torch.randn(256, WIDTH), torch.randint(CLASSES, (256,))
        with torch.cuda.stream(side):
            return [tensor.pin_memory().cuda(non_blocking=True) for tensor in on_host]

    following = start_copy()
    while True:
        torch.cuda.current_stream().wait_stream(side)
        for tensor in following:
            tensor.record_stream(torch.cuda.current_stream())
        ready, following = following, start_copy()
        yield ready


def average(state, bucket):
    work = dist.all_reduce(bucket.buffer(), dist.ReduceOp.AVG, async_op=True)
    return work.get_future().then(lambda future: future.value()[0])


def main():
    model = torch.nn.parallel.DistributedDataParallel(Net().cuda(), bucket_cap_mb=2)
    if MODE == "averaged":
        model.register_comm_hook(None, average)
    optimiser = torch.optim.AdamW(model.parameters())
    for _, (x, y) in zip(steps(), prefetched()):
        loss = torch.nn.functional.cross_entropy(model(x), y)
        # Only PyTorch keeps the clone alive while NCCL's stream copies it.
        losses = loss.new_empty(1)
        gathering = dist.all_gather_into_tensor(losses, loss.detach().clone().view(1), async_op=True)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        gathering.wait()
    print("damaged:", losses.item() != loss.item())


os.environ["NCCL_SOCKET_IFNAME"] = "lo"
torch.cuda.set_device(0)
dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
main()
dist.destroy_process_group()
