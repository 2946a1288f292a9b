"""A breadth-first walk over what objects refer to, which notes the first array that it meets in each piece of memory.

It keeps numbers in a few flat containers: many small ones would set off the garbage collector.
"""
from __future__ import annotations

import gc
from bisect import bisect_right
from time import thread_time
from typing import Any, Iterable

from .arrays import Frameworks, Reader
from .objects import collection_type, derives_from, members_of

DEEPEST = 24  # a longer path loses its middle
LARGEST_COLLECTION = 1_000_000  # its items come in one call, which no deadline can stop
OBJECTS_BETWEEN_CLOCKS = 256
NO_PARENT = -1


class Pieces:
    def __init__(self, packed: bytes) -> None:
        """Words: the address, size and group of each, in the order of their addresses."""
        words = memoryview(packed).cast("Q")
        self.starts, self.sizes, self.groups = (words[first::3].tolist() for first in range(3))

    def around(self, address: int) -> int | None:
        piece = bisect_right(self.starts, address) - 1
        return piece if piece >= 0 and address - self.starts[piece] < self.sizes[piece] else None


class Walk:
    def __init__(self, pieces: Pieces, frameworks: Frameworks, deadline: float) -> None:
        self.pieces = pieces
        self.frameworks = frameworks
        self.deadline = deadline
        self.objects: list[Any] = []
        self.parents: list[int] = []
        self.depths: list[int] = []
        self.seen: set[int] = set()
        self.found: dict[int, int] = {}  # for a piece, its array's index
        self.is_whole = True
        self.done = 0
        self.waiting_classes: list[int] = []
        self.ways: dict[int, tuple[Reader | None, Any, bool]] = {}

    def add(self, things: Iterable[object], parent: int = NO_PARENT) -> None:
        depth = self.depths[parent] + 1 if parent != NO_PARENT else 0
        if depth > DEEPEST:
            parent, depth = self.parents[parent], DEEPEST
        seen, objects = self.seen, self.objects
        for thing in things:
            if id(thing) not in seen or parent == NO_PARENT:
                seen.add(id(thing))
                objects.append(thing)
        added = len(objects) - len(self.parents)
        self.parents += [parent] * added
        self.depths += [depth] * added

    def way_of(self, thing: object) -> tuple[Reader | None, Any, bool]:
        """Its reader, its built-in collection type, and whether it is a class."""
        kind = type(thing)
        way = self.ways.get(id(kind))
        if way is None:
            way = self.ways[id(kind)] = (self.frameworks.reader_of(kind), collection_type(thing),
                                         derives_from(type, kind))
        return way

    def is_too_large(self, thing: object) -> bool:
        collection = self.way_of(thing)[1]
        return collection is not None and bool(collection.__len__(thing) > LARGEST_COLLECTION)

    def is_late(self) -> bool:
        late = thread_time() > self.deadline
        self.is_whole &= not late
        return late

    def run(self, user_modules: set[str] | None) -> None:
        """Classes of other modules than these wait for a run with None."""
        if user_modules is None:
            while self.waiting_classes:
                index = self.waiting_classes.pop()
                self.add(filter(gc.is_tracked, gc.get_referents(self.objects[index])), index)
        while self.done < len(self.objects) and len(self.found) < len(self.pieces.starts) and not self.is_late():
            batch = self.objects[self.done:self.done + OBJECTS_BETWEEN_CLOCKS]
            self.visit(batch, user_modules)
            self.done += len(batch)

    def visit(self, batch: list[Any], user_modules: set[str] | None) -> None:
        """A heap has some hundred thousand objects, and most refer to nothing new. So those cost no further call."""
        ways, have_seen_all, referents_of, is_tracked = self.ways, self.seen.issuperset, gc.get_referents, gc.is_tracked
        for index, thing in enumerate(batch, self.done):
            reader, collection, is_class = ways.get(id(type(thing))) or self.way_of(thing)
            if is_class and user_modules is not None:
                module = members_of(thing).get("__module__")
                if type(module) is not str or module not in user_modules:
                    self.waiting_classes.append(index)
                    continue
            if collection is not None and collection.__len__(thing) > LARGEST_COLLECTION:
                self.is_whole = False
                continue
            if reader is not None:
                self.read(index, reader)
            referents = referents_of(thing)
            if not have_seen_all(map(id, filter(is_tracked, referents))):
                self.add(filter(is_tracked, referents), index)

    def read(self, index: int, reader: Reader) -> None:
        address = reader.address(self.objects[index])
        piece = self.pieces.around(address) if address else None
        if piece is not None:
            self.found.setdefault(piece, index)
        self.add([thing for thing in reader.unseen(self.objects[index]) if thing is not None], index)

    def path_to(self, index: int) -> list[int]:
        path = []
        while index != NO_PARENT:
            path.append(index)
            index = self.parents[index]
        return path[::-1]

    def form_of(self, index: int) -> str:
        reader = self.way_of(self.objects[index])[0]
        return reader.form(self.objects[index]) if reader is not None else ""

    def is_graph(self, index: int) -> bool:
        reader = self.way_of(self.objects[index])[0]
        return reader is not None and reader.is_graph
