"""Stands in for torch, on c10_cuda.cpp: a tensor that frees itself, with what the search for holders reads of it."""
import ctypes
import os
import sys
import types

pool = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "lib", "libc10_cuda.so"))
pool.tensor_new.restype = ctypes.c_void_p


def constant(value):
    return property(lambda _: value)


class TensorBase:
    address = 0
    _python_dispatch, is_leaf, retains_grad = constant(False), constant(True), constant(False)
    grad_fn, grad, layout = constant(None), constant(None), constant("torch.strided")
    shape, dtype = constant((1024, 1024)), constant("torch.float32")

    def data_ptr(self):
        return object.__getattribute__(self, "address")


class Tensor(TensorBase):
    def __init__(self):
        self.address = pool.tensor_new()
        if not self.address:
            raise MemoryError

    def __del__(self, delete=pool.tensor_delete, pointer=ctypes.c_void_p):
        delete(pointer(self.address))


def work():
    for _ in range(3):
        pool.tensor_write(ctypes.c_void_p(weight.address), 0)


_C = sys.modules["torch._C"] = types.ModuleType("torch._C")
_C.TensorBase = TensorBase
weight = Tensor()
