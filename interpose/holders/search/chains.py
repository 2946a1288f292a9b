"""Groups the paths to arrays by their holder, and puts each holder into words."""
from __future__ import annotations

from collections import deque
from types import TracebackType
from typing import Any

from .arrays import TensorReader
from .links import expression, frame_of, is_namespace, link, with_article
from .objects import VariableReader, class_name, collection_type, is_a, totals
from .roots import Root
from .walk import Walk

MOST_FORMS = 3
SEQUENCES = (list, deque, set)


class Chain:
    """`kind` is one of report/format/chain_kinds.h. `key` stays the same while the holder grows."""

    def __init__(self, kind: str, key: str = "", text: str = "", file: str = "") -> None:
        self.kind = kind
        self.key = key
        self.text = text or key
        self.file = file
        self.pieces: list[int] = []
        self.contents = ""

    def take(self, pieces: list[int], walk: Walk) -> Chain:
        self.pieces = pieces
        each = [(walk.form_of(walk.found[piece]) or "raw memory", walk.pieces.sizes[piece]) for piece in pieces]
        counts, largest = totals((form, 1) for form, _ in each), list(totals(each))[:MOST_FORMS]
        forms = [f"{counts[form]} of {form}" for form in largest]
        others = len(pieces) - sum(counts[form] for form in largest)
        self.contents = ", ".join(forms) + (f" and {others} more" if others else "")
        return self


def kind_of_passage(walk: Walk, index: int) -> str:
    """For an object beyond which the user knows no names."""
    thing = walk.objects[index]
    if walk.is_graph(index):
        return "graph"
    if type(thing) is TracebackType:
        return "exception"
    return "memo" if class_name(type(thing)) == "_lru_cache_wrapper" else ""


def is_older_tensors_gradient(walk: Walk, path: list[int]) -> bool:
    owner = walk.objects[path[-2]]
    reader = walk.way_of(owner)[0]
    return (isinstance(reader, TensorReader) and reader.gradient(owner) is walk.objects[path[-1]]
            and walk.pieces.around(reader.address(owner) or 0) is None)


class Route:
    """A piece's path: the part that has names, and the passage that follows."""

    def __init__(self, walk: Walk, piece: int) -> None:
        self.piece = piece
        self.path = walk.path_to(walk.found[piece])
        self.named, self.passage = self.path, ""
        for step, index in enumerate(self.path):
            self.passage = kind_of_passage(walk, index)
            if self.passage:
                self.named = self.path[:max(step + (self.passage == "memo"), 2)]
                break
        self.is_gradient = not self.passage and is_older_tensors_gradient(walk, self.path)


class Namer:
    def __init__(self, walk: Walk, roots: dict[int, Root], read_variable: VariableReader) -> None:
        self.walk = walk
        self.roots = roots  # by their namespaces' ids
        self.read_variable = read_variable
        self.routes = [Route(walk, piece) for piece in walk.found]
        self.collections: dict[int, Any] = {}
        followers: dict[int, int] = {}
        self.forks = {index for route in self.routes for index, follower in zip(route.named, route.named[1:])
                      if followers.setdefault(index, follower) != follower}

    def collection_at(self, index: int) -> Any:
        """The type of a collection that can grow, or None."""
        if index not in self.collections:
            thing, owner = self.walk.objects[index], self.walk.parents[index]
            base = collection_type(thing)
            is_attributes = self.walk.depths[index] > 1 and is_namespace(self.walk.objects[owner], thing)
            self.collections[index] = None if is_attributes or base in (tuple, frozenset) else base
        return self.collections[index]

    def holder_of(self, route: Route) -> int:
        """The collection in which they pile up, or else the object where their paths part."""
        steps = route.named[1:]
        collections = [index for index in steps if self.collection_at(index)]
        for candidates in ([index for index in collections if index in self.forks],
                           [index for index in collections if self.collection_at(index) in SEQUENCES],
                           collections[-1:], [index for index in steps if index in self.forks]):
            if candidates:
                return self.widen(candidates[0])
        return steps[-1]

    def widen(self, holder: int) -> int:
        """From a dict of attributes to its owner, and from a collection to the list that it is an item of."""
        walk = self.walk
        while is_a(walk.objects[holder], dict) and not self.collection_at(holder):
            holder = walk.parents[holder]
        while (self.collection_at(holder) and walk.depths[holder] > 1
               and self.collection_at(walk.parents[holder]) in SEQUENCES):
            holder = walk.parents[holder]
        return holder

    def chains(self) -> list[Chain]:
        groups: dict[int, list[Route]] = {}
        for route in self.routes:
            groups.setdefault(self.holder_of(route), []).append(route)
        return [self.chain_of(holder, routes) for holder, routes in groups.items() if not self.walk.is_late()]

    def spell(self, path: list[int]) -> str:
        return expression([self.walk.objects[index] for index in path], self.read_variable)

    def chain_of(self, holder: int, routes: list[Route]) -> Chain:
        passage = next(iter(totals((route.passage, self.walk.pieces.sizes[route.piece]) for route in routes)))
        example = max(routes, key=lambda route: (route.passage == passage, self.walk.pieces.sizes[route.piece]))
        path = self.walk.path_to(holder)
        root, thing, name = self.roots[id(self.walk.objects[path[0]])], self.walk.objects[holder], self.spell(path)
        collection = self.collection_at(holder)
        is_last = holder == example.named[-1]
        if collection:
            text = f"{name} ({with_article(thing)} of {collection.__len__(thing)}){root.place}"
        else:
            text = f"{name}{'' if is_last else f' ({with_article(thing)})'}{root.place}"
        if passage == "graph":
            text = f"the autograd graph of {text}" if is_last else f"{text}, through its tensors' autograd graphs"
        elif passage == "exception":
            text += f", through {self.describe_frame(example)}"
        elif passage == "memo":
            text = f"the cache of {text}"
        elif len(example.named) > len(path) + bool(collection):
            text += f", as {self.spell(example.named)}"
        kind = passage or ("collection" if collection else "name")
        if root.is_fixture or all(route.is_gradient for route in routes):
            kind = "fixture" if root.is_fixture else "gradient"
        return Chain(kind, name + root.place, text, root.file).take([route.piece for route in routes], self.walk)

    def describe_frame(self, route: Route) -> str:
        things = [self.walk.objects[index] for index in route.path]
        step = max((step for step, thing in enumerate(things[:-1]) if frame_of(thing) is not None), default=0)
        error = next((thing for thing in things if is_a(thing, BaseException)), None)
        text = "a kept traceback" if error is None else f"the frame of a kept exception, {with_article(error)}"
        frame = frame_of(things[step])
        if frame is None:
            return text
        variable = link(things, step + 1, self.read_variable).lstrip(".") or "a local"
        return f"{text}: {variable} in {frame.f_code.co_name}()"
