"""What can be learnt of any object without asking it."""
from __future__ import annotations

import sys
from collections import deque
from types import CellType, FrameType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any, Callable, Iterable, Mapping

COLLECTIONS: tuple[Any, ...] = (list, deque, set, dict, tuple, frozenset)
HAS_FAST_LOCALS = 1  # in co_flags
ThreadLocal: type = vars(sys.modules["_thread"])["_local"]

# Gives a tuple of a frame's variable by its number, which is empty if that is not bound.
VariableReader = Callable[[FrameType, int], tuple[object, ...]]

derives_from: Callable[[type, type], bool] = type.__subclasscheck__  # the base comes first
bases_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
members_of: Callable[[type], Mapping[str, Any]] = vars(type)["__dict__"].__get__
class_name: Callable[[type], str] = vars(type)["__name__"].__get__


def totals(amounts: Iterable[tuple[Any, int]]) -> dict[Any, int]:
    """For each key, the largest first. Counter would import, and ask abstract classes about its argument."""
    sums: dict[Any, int] = {}
    for key, amount in amounts:
        sums[key] = sums.get(key, 0) + amount
    return dict(sorted(sums.items(), key=lambda total: -total[1]))


def is_a(thing: object, base: type) -> bool:
    return derives_from(base, type(thing))


def collection_type(thing: object) -> Any:
    return next((base for base in COLLECTIONS if is_a(thing, base)), None)


def namespace_of(thing: object) -> dict[str, Any] | None:
    if type(thing) is ModuleType:
        return vars(thing)
    for base in bases_of(type(thing)):
        member = members_of(base).get("__dict__")
        if type(member) is GetSetDescriptorType or type(member) is MemberDescriptorType:
            found = member.__get__(thing)
            return found if type(found) is dict else None
    return None


def slots_of(thing: object) -> list[tuple[str, object]]:
    """Those of __slots__, and the fields of built-in types."""
    slots = []
    for base in bases_of(type(thing)):
        for name, member in list(members_of(base).items()):
            if type(member) is MemberDescriptorType:
                try:
                    slots.append((name, member.__get__(thing)))
                except AttributeError:
                    pass
    return slots


def content_of(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def variables_of(frame: FrameType, read_variable: VariableReader) -> dict[str, object]:
    code = frame.f_code
    if not code.co_flags & HAS_FAST_LOCALS:
        return {}
    if sys.version_info >= (3, 13):
        return dict(frame.f_locals.items())
    # Here f_locals would leave a copy in the frame, and that keeps the values alive.
    cells = [name for name in code.co_cellvars if sys.version_info < (3, 11) or name not in code.co_varnames]
    return {name: content_of(value) if type(value) is CellType else value
            for number, name in enumerate((*code.co_varnames, *cells, *code.co_freevars))
            for value in read_variable(frame, number)}
