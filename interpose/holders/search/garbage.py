"""Arrays that no name leads to: a cycle keeps them until the collector runs, or native code does."""
from __future__ import annotations

import gc
from itertools import chain, compress, repeat, starmap
from operator import is_not
from typing import Any

from .chains import Chain
from .links import link, with_article
from .objects import VariableReader, class_name, collection_type
from .walk import OBJECTS_BETWEEN_CLOCKS, Walk

LONGEST_CYCLE = 1000


def list_objects(into: list[Any]) -> None:
    """All but tuples: another thread may be filling one, and fails if it has a second owner.

    So the listing, the filter and the end of the listing are one call, in which no bytecode and no other thread runs.
    The caller must clear `into`, which holds the search's own objects, and so itself.
    """
    box: list[list[Any]] = []
    listing = map(box.extend, [starmap(gc.get_objects, [()])])
    are_wanted = map(is_not, map(type, chain.from_iterable(box)), repeat(tuple))
    into.extend(chain(filter(None, listing), compress(chain.from_iterable(box), are_wanted),
                      filter(None, map(list.clear, box))))


def unnamed_arrays(named: Walk) -> Walk:
    """A walk from the arrays that `named` has not reached."""
    walk = Walk(named.pieces, named.frameworks, named.deadline)
    walk.seen = set(named.seen)
    reached = set(map(id, named.objects[:named.done]))
    things: list[Any] = []
    try:
        list_objects(things)
        samples = dict(zip(map(id, map(type, things)), things))
        kinds = {kind for kind, sample in samples.items() if walk.way_of(sample)[0] is not None}
        walk.add(thing for thing in compress(things, map(kinds.__contains__, map(id, map(type, things))))
                 if id(thing) not in reached)
    finally:
        things.clear()
    walk.run(set())
    return walk


class Garbage:
    """One referrer of each object that no name leads to. In garbage, following those ends in a cycle."""

    def __init__(self, unnamed: Walk, read_variable: VariableReader) -> None:
        self.read_variable = read_variable
        self.walk = unnamed
        self.referrers: dict[int, object] = {}

    def explain(self, named: Walk, pieces: list[int], may_be_cycle: bool) -> list[Chain]:
        things: list[Any] = []
        try:
            list_objects(things)
            self.find_referrers(things, named.seen | set(map(id, (things, self.referrers, named.objects,
                                                                  self.walk.objects))))
            return self.chains(pieces, may_be_cycle)
        finally:
            things.clear()
            self.referrers.clear()

    def find_referrers(self, things: list[Any], left_out: set[int]) -> None:
        things[:] = [thing for thing in things if id(thing) not in left_out]
        for count, thing in enumerate(things):
            if count % OBJECTS_BETWEEN_CLOCKS == 0 and self.walk.is_late():
                return
            if self.walk.is_too_large(thing):
                continue
            for referent in filter(gc.is_tracked, gc.get_referents(thing)):
                if id(referent) not in left_out and id(referent) not in self.referrers:
                    self.referrers[id(referent)] = thing
                    if type(referent) is tuple:
                        things.append(referent)

    def describe(self, array: object, may_be_cycle: bool) -> tuple[str, str]:
        """The kind of its chain, and the words."""
        path, steps = [array], {id(array): 0}
        while len(path) < LONGEST_CYCLE and id(path[-1]) in self.referrers:
            referrer = self.referrers[id(path[-1])]
            if id(referrer) in steps and may_be_cycle:
                return "cycle", f"a reference cycle through {self.name_cycle(path[steps[id(referrer)]:][::-1])}"
            if id(referrer) in steps:
                break
            steps[id(referrer)] = len(path)
            path.append(referrer)
        return "native", f"{with_article(path[-1])} that only native code refers to"

    def name_cycle(self, cycle: list[Any]) -> str:
        """By its first instance of a class that is written in Python, if it has one."""
        def is_written_in_python(thing: object) -> bool:
            return bool(vars(type)["__flags__"].__get__(type(thing)) & 1 << 9)

        first = next((step for step, thing in enumerate(cycle) if is_written_in_python(thing)), None)
        if first is None:
            frame = next((thing for thing in cycle if class_name(type(thing)) == "frame"), None)
            if frame is not None:
                return f"the frame of {frame.f_code.co_name}()"
            return with_article(min(cycle, key=lambda thing: (collection_type(thing) is not None, with_article(thing))))
        path = [None, *cycle[first:], *cycle]
        attribute = link(path, 2, self.read_variable) or link(path, 3, self.read_variable)
        return class_name(type(cycle[first])) + attribute

    def chains(self, pieces: list[int], may_be_cycle: bool) -> list[Chain]:
        groups: dict[tuple[str, str], list[int]] = {}
        words: dict[int, tuple[str, str]] = {}
        for piece in pieces:
            if self.walk.is_late():
                break
            top = self.walk.path_to(self.walk.found[piece])[0]
            if top not in words:
                words[top] = self.describe(self.walk.objects[top], may_be_cycle)
            groups.setdefault(words[top], []).append(piece)
        return [Chain(*words).take(pieces, self.walk) for words, pieces in groups.items()]
