"""What the preload calls. Each answer is a list of fields, with a null byte after each."""
from __future__ import annotations

import gc
import sys
from time import thread_time
from typing import Any, Iterable

from .arrays import Frameworks, is_being_traced
from .chains import Chain, Namer
from .garbage import Garbage, unnamed_arrays
from .objects import VariableReader, namespace_of, totals
from .roots import Root, Roots
from .walk import Pieces, Walk

ALONG = 0  # a piece's group, if it is only to be explained where that comes free
EACH = 1  # if it must be. Of a higher group, half must.
SECONDS_TO_LIST_HEAP = 0.5  # no deadline can stop that
LONGEST_CELL = 1 << 16


def encode(fields: Iterable[str]) -> bytes:
    return "".join(field.replace("\0", " ") + "\0" for field in fields).encode(errors="replace")


def is_enough(pieces: Pieces, missing: Iterable[int]) -> bool:
    """The newest of a line's pieces is often on the interpreter's stack, where no name leads."""
    lacking = totals((pieces.groups[piece], 1) for piece in missing)
    sizes = totals((group, 1) for group in pieces.groups)
    return all(group == ALONG or (group != EACH and count <= max(1, sizes[group] // 2))
               for group, count in lacking.items())


def start_walk(pieces: Pieces, frameworks: Frameworks, seconds: float, roots: Roots) -> Walk:
    walk = Walk(pieces, frameworks, thread_time() + seconds)
    # Every function refers to its module, and so every object to nearly all others.
    walk.seen.update(map(id, roots.modules), (id(root.namespace) for root in roots.users + roots.libraries))
    return walk


def search(walk: Walk, roots: Roots, fixtures: Root, read_variable: VariableReader) -> list[Chain]:
    """From the names that the user knows best to the whole heap, and no further than it takes.

    Gives the chains that start at no name. The others are paths in `walk`.
    """
    pieces = walk.pieces

    def is_done() -> bool:
        return is_enough(pieces, set(range(len(pieces.starts))) - walk.found.keys())

    for nearest in ([fixtures], roots.users, roots.library_locals):
        if nearest is not roots.library_locals or not is_done():
            walk.add(root.namespace for root in nearest)
            walk.run(roots.user_modules)
    if is_done() or walk.deadline - thread_time() < SECONDS_TO_LIST_HEAP:
        return []
    unnamed = unnamed_arrays(walk)
    chains = []
    if unnamed.is_whole and walk.frameworks.reads_graphs:
        chains.append(Chain("none"))
        chains[0].pieces = sorted(set(range(len(pieces.starts))) - walk.found.keys() - unnamed.found.keys())
    if unnamed.found.keys() - walk.found.keys():
        walk.add(root.namespace for root in roots.libraries)
        walk.run(None)
    missing = sorted(unnamed.found.keys() - walk.found.keys())
    if missing and walk.is_whole and not is_done():
        is_collected = EACH in pieces.groups and gc.isenabled()
        chains += Garbage(unnamed, read_variable).explain(walk, missing, not is_collected)
    return chains


def find_holders(packed: bytes, seconds: float, reads_graphs: bool, fixtures: dict[str, Any] | None,
                 read_variable: VariableReader) -> bytes:
    """For each chain: its kind, key, text, file and contents, and the numbers of its pieces."""
    if is_being_traced():
        return b""
    roots = Roots(read_variable)
    fixture_root = Root(fixtures or {}, ", a fixture", is_fixture=True)
    pieces = Pieces(packed)
    with Frameworks(reads_graphs, is_invited=EACH in pieces.groups) as frameworks:
        walk = start_walk(pieces, frameworks, seconds, roots)
        chains = search(walk, roots, fixture_root, read_variable)
        # What was found in time is worth its words.
        walk.deadline = thread_time() + seconds / 4
        every_root = (fixture_root, *roots.users, *roots.library_locals, *roots.libraries)
        chains += Namer(walk, {id(root.namespace): root for root in every_root}, read_variable).chains()
    return encode(field for chain in chains for field in (
        chain.kind, chain.key, chain.text, chain.file, chain.contents, " ".join(map(str, chain.pieces))))


def find_within(packed: bytes, seconds: float, reads_graphs: bool, things: tuple[object, ...],
                read_variable: VariableReader) -> bytes:
    """One chain without words, of the pieces that these objects keep."""
    if is_being_traced():
        return b""
    with Frameworks(reads_graphs, is_invited=True) as frameworks:
        walk = start_walk(Pieces(packed), frameworks, seconds, Roots(read_variable))
        walk.add(things)
        walk.run(set())
    return encode(["name", "", "", "", "", " ".join(map(str, walk.found))])


def list_cells() -> bytes:
    """The name and text of each source that is no file. A notebook leaves its cells in linecache, without a time."""
    cache = (namespace_of(sys.modules.get("linecache")) or {}).get("cache", {})
    return encode(field for name, entry in list(cache.items())
                  if type(name) is str and len(entry) == 4 and entry[1] is None and entry[0] <= LONGEST_CELL
                  for field in (name, "".join(entry[2])))
