"""What a program can tell gpuleak. It may leave these calls in: without the preload they only warn."""
from __future__ import annotations

import contextlib
import warnings
from typing import ContextManager, Iterator, overload

from ._preload import HOW_TO_START, Preload, find_preload


class NotActiveWarning(RuntimeWarning):
    """This process does not run under gpuleak."""


def is_active() -> bool:
    """Whether this process runs under gpuleak with --pools, as `check` and `snapshot` need."""
    preload = find_preload()
    return preload is not None and bool(preload.python.looks_into_pools())


def preload_or_warning() -> Preload | None:
    preload = find_preload()
    if preload is None:
        warnings.warn(f"gpuleak is not loaded, so this does nothing: {HOW_TO_START}", NotActiveWarning, stacklevel=3)
    return preload


def step() -> None:
    """Marks the end of a step, request or epoch. Growth is then measured in these."""
    preload = preload_or_warning()
    if preload is not None:
        preload.work.step()


@contextlib.contextmanager
def keeping(preload: Preload) -> Iterator[None]:
    start = preload.python.this_moment()
    preload.header.keep_scope(1)
    try:
        yield
    finally:
        preload.header.keep_scope(-1)
        preload.python.keep_since(start)  # a backward pass has a thread of its own


@overload
def keep() -> ContextManager[None]: ...


@overload
def keep(thing: object, /, *things: object) -> int: ...


def keep(*things: object) -> ContextManager[None] | int:
    """Marks memory as held on purpose, so that it is neither a leak nor growth.

    Give it tensors, arrays, objects that hold them, or addresses and handles as numbers; it says how many it knew.
    Or give it nothing, for a `with` block of which all is kept.
    """
    preload = preload_or_warning()
    if not things:
        return contextlib.nullcontext() if preload is None else keeping(preload)
    if preload is None:
        return 0
    by_number: int = sum(preload.header.keep(thing) for thing in things if type(thing) is int)
    return by_number + int(preload.python.keep_within(things))
