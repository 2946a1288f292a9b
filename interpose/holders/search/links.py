"""How one object refers to the next, as the program would write it."""
from __future__ import annotations

from types import AsyncGeneratorType, CellType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any, Sequence

from .objects import (ThreadLocal, VariableReader, bases_of, class_name, collection_type, content_of, is_a, members_of,
                      namespace_of, slots_of, variables_of)

UNKNOWN_LINK = "..."
LONGEST_KEY = 40
MODULE_TABLES = ("_modules", "_parameters", "_buffers")  # torch.nn.Module shows their items as attributes
FRAME_OF = {id(GeneratorType): "gi_frame", id(CoroutineType): "cr_frame", id(AsyncGeneratorType): "ag_frame"}


def with_article(thing: object) -> str:
    name = class_name(type(thing))
    return f"{'an' if name[:1] in 'AEIOUaeio' else 'a'} {name}"


def name_among(pairs: Any, thing: object) -> Any:
    """Ellipsis if it is not there."""
    return next((name for name, value in pairs
                 if value is thing or (type(thing) is CellType and value is content_of(thing))), ...)


def is_namespace(owner: object, thing: object) -> bool:
    """Whether the keys of this dict are attributes of its owner."""
    if not is_a(thing, dict):
        return False
    own = namespace_of(owner) if not is_a(owner, dict) else owner
    return (own is thing or is_a(owner, type) or is_a(owner, ThreadLocal)
            or (type(own) is dict and any(own.get(table) is thing for table in MODULE_TABLES)))


def is_part_of_function(owner: object, thing: object) -> bool:
    return type(owner) is FunctionType and type(thing) is tuple


def frame_of(thing: Any) -> FrameType | None:
    if type(thing) is FrameType:
        return thing
    return getattr(thing, FRAME_OF[id(type(thing))]) if id(type(thing)) in FRAME_OF else None


def item_link(collection: Any, thing: object) -> str:
    base = collection_type(collection)
    if base is dict:
        key = name_among(list(dict.items(collection)), thing)
        is_plain = type(key) is int and key.bit_length() < 128 or type(key) is str and len(key) <= LONGEST_KEY
        return f"[{key!r}]" if is_plain else "[...]"
    position = name_among(enumerate(list(base.__iter__(collection))), thing)
    return "[...]" if position is ... or base in (set, frozenset) else f"[{position}]"


def attribute_name(owner: Any, thing: object, read_variable: VariableReader) -> Any:
    frame = frame_of(owner)
    if frame is not None:
        return name_among(variables_of(frame, read_variable).items(), thing)
    if type(owner) is thing:
        return "__class__"
    return name_among([*(namespace_of(owner) or {}).items(), *slots_of(owner)], thing)


def tensor_link(owner: object, thing: object) -> str | None:
    """The links from a tensor that are neither attributes nor slots."""
    members = next((found for found in map(members_of, bases_of(type(owner))[::-1]) if "retains_grad" in found), None)
    if members is None:
        return None
    names = ["_backward_hooks", "_post_accumulate_grad_hooks", *["grad"] * members["is_leaf"].__get__(owner)]
    return next((name for name in names if name in members and members[name].__get__(owner) is thing), None)


def link(path: Sequence[Any], step: int, read_variable: VariableReader) -> str:
    """From path[step - 1] to path[step]. path[0] is a namespace."""
    owner, thing = path[step - 1], path[step]
    outer = path[step - 2] if step >= 2 else None
    if step >= 2 and is_namespace(owner, thing) or type(owner) is CellType or frame_of(owner) is thing:
        return ""
    if is_part_of_function(owner, thing):
        return "" if thing is owner.__closure__ else ".__defaults__"
    if outer is not None and is_part_of_function(outer, owner) and owner is outer.__closure__:
        name = name_among(zip(outer.__code__.co_freevars, owner), thing)
        return f".<closure>.{name}"
    if step == 1 or is_namespace(outer, owner):
        name = name_among(list(dict.items(owner)), thing)
    else:
        name = attribute_name(owner, thing, read_variable)
        if name is ... and collection_type(owner) is not None:
            return item_link(owner, thing)
        if name is ...:
            name = tensor_link(owner, thing)
    return f".{name}" if type(name) is str else UNKNOWN_LINK


def expression(path: Sequence[Any], read_variable: VariableReader) -> str:
    return "".join(link(path, step, read_variable) for step in range(1, len(path))).removeprefix(".")
