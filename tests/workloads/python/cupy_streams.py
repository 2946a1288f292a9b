"""Correct use of CuPy's stream-ordered pool: one stream makes each array, and another reads it."""
import cupy as cp

from common import steps

SIZE = 1 << 20


def main():
    producer, consumer = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)
    with consumer:
        total = cp.zeros(SIZE, cp.float32)
    expected = 0
    for step in steps():
        with producer:
            array = cp.full(SIZE, step, cp.float32)
        consumer.wait_event(producer.record())
        with consumer:
            total += array * 2
        # CuPy frees an array on the stream that allocated it, so that stream must wait for the reader.
        producer.wait_event(consumer.record())
        del array
        expected += 2 * step
    with consumer:
        print("damaged:", bool((total.get() != expected).any()))
        del total
    cp.cuda.Device().synchronize()


pool = cp.cuda.MemoryAsyncPool()
cp.cuda.set_allocator(pool.malloc)
main()
