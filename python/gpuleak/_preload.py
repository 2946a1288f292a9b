"""The preload's tables of functions. They are called with the GIL held."""
from __future__ import annotations

import ctypes
import functools
from ctypes import PYFUNCTYPE, c_bool, c_char_p, c_int, c_size_t, c_uint64, c_void_p, py_object

HOW_TO_START = ("start Python as `gpuleak run --pools -- python ...`, or pytest as `pytest --gpuleak`. For a notebook, "
                "run `python -m gpuleak.kernel` once, and choose that kernel")


class NotActiveError(RuntimeError):
    """This process does not run under gpuleak with --pools, so nothing can be checked."""


class Functions(ctypes.Structure):
    _fields_ = [("keep", PYFUNCTYPE(c_int, c_uint64)), ("keep_scope", PYFUNCTYPE(None, c_int))]


class ScopeFunctions(ctypes.Structure):
    _fields_ = [("begin", PYFUNCTYPE(None, c_char_p)), ("end", PYFUNCTYPE(None, c_int))]


class WorkFunctions(ctypes.Structure):
    _fields_ = [("pool_alloc", c_void_p), ("pool_free", c_void_p), ("step", PYFUNCTYPE(None))]


class PythonFunctions(ctypes.Structure):
    """interpose/holders/leftovers.h explains them."""

    _fields_ = [("looks_into_pools", PYFUNCTYPE(c_bool)),
                ("has_used_cuda", PYFUNCTYPE(c_bool)),
                ("this_moment", PYFUNCTYPE(c_uint64)),
                ("needs_judging", PYFUNCTYPE(c_bool, c_uint64)),
                ("write_leftovers", PYFUNCTYPE(c_bool, c_uint64, py_object, c_char_p)),
                ("set_aside", PYFUNCTYPE(None, c_uint64)),
                ("keep_since", PYFUNCTYPE(None, c_uint64)),
                ("count_as_left", PYFUNCTYPE(None, c_uint64)),
                ("keep_within", PYFUNCTYPE(c_size_t, py_object)),
                ("write_snapshot", PYFUNCTYPE(c_bool, c_char_p))]


class Preload:
    def __init__(self) -> None:
        process = ctypes.PyDLL(None)
        self.python = PythonFunctions.in_dll(process, "gpuleak_python_functions_v1")
        self.header = Functions.in_dll(process, "gpuleak_functions_v1")
        self.scopes = ScopeFunctions.in_dll(process, "gpuleak_scope_functions_v1")
        self.work = WorkFunctions.in_dll(process, "gpuleak_work_functions_v1")


@functools.lru_cache(maxsize=None)
def find_preload() -> Preload | None:
    try:
        return Preload()
    except ValueError:
        return None


def require_preload() -> Preload:
    preload = find_preload()
    if preload is None:
        raise NotActiveError(f"gpuleak is not loaded, so nothing can be checked: {HOW_TO_START}")
    if not preload.python.looks_into_pools():
        raise NotActiveError(f"gpuleak runs without --pools, so it cannot see all tensors and arrays: {HOW_TO_START}")
    return preload
