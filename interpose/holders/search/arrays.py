"""The arrays of PyTorch, CuPy and JAX, through their native base classes: where each lies, and what it keeps unseen."""
from __future__ import annotations

import gc
import sys
from _thread import _local
from typing import Any, Callable, Iterable

from .objects import class_name, derives_from, members_of, namespace_of

SPARSE_PARTS = {"torch.sparse_coo": ("_indices", "_values"),
                "torch.sparse_csr": ("crow_indices", "col_indices", "values"),
                "torch.sparse_csc": ("ccol_indices", "row_indices", "values")}


def find(module: str, *names: str) -> Any:
    """The first of these names that a loaded module has."""
    namespace = namespace_of(sys.modules.get(module)) or {}
    return next((namespace[name] for name in names if name in namespace), None)


def attempt(read: Callable[[Any], Any], thing: object) -> Any:
    """None where a framework refuses, as for the address of a sparse tensor."""
    try:
        return read(thing)
    except RuntimeError as error:
        if error.__traceback__ is not None and error.__traceback__.tb_next is not None:
            raise  # a signal handler's
        return None


class Reader:
    is_graph = False

    def address(self, thing: Any) -> int | None:
        return None

    def unseen(self, thing: Any) -> Iterable[object]:
        """What it refers to without the garbage collector's knowledge."""
        return ()

    def form(self, thing: Any) -> str:
        return ""


class NativeReader(Reader):
    def __init__(self, base: type) -> None:
        self.base = base

    def get(self, thing: object, name: str) -> Any:
        return attempt(members_of(self.base)[name].__get__, thing)

    def call(self, thing: object, name: str) -> Any:
        return attempt(members_of(self.base)[name], thing)


def format_form(element: object, shape: Iterable[int]) -> str:
    return f"{str(element).rpartition('.')[2]}[{', '.join(map(str, shape))}]"


class TensorReader(NativeReader):
    def __init__(self, base: type, reads_graphs: bool) -> None:
        super().__init__(base)
        self.reads_graphs = reads_graphs

    def address(self, thing: Any) -> int | None:
        # Such a subclass answers with its own code, and keeps its real tensors in attributes.
        return None if self.get(thing, "_python_dispatch") else self.call(thing, "data_ptr")  # type: ignore

    def unseen(self, thing: Any) -> Iterable[object]:
        if not self.reads_graphs:
            return ()
        has_gradient = self.get(thing, "is_leaf") or self.get(thing, "retains_grad")
        parts = () if self.get(thing, "_python_dispatch") else SPARSE_PARTS.get(str(self.get(thing, "layout")), ())
        return [self.get(thing, "grad_fn"), self.get(thing, "grad") if has_gradient else None,
                *(self.call(thing, part) for part in parts)]

    def form(self, thing: Any) -> str:
        shape = self.get(thing, "shape")
        return "" if shape is None else format_form(self.get(thing, "dtype"), shape)


class NodeReader(NativeReader):
    """A node of an autograd graph. Its _saved_ attributes would run hooks, and the raw ones do not."""

    is_graph = True

    def __init__(self, base: type) -> None:
        super().__init__(base)
        self.saved = [name for name in members_of(base) if name.startswith("_raw_saved_")]

    def unseen(self, thing: Any) -> Iterable[object]:
        found = [node for node, _ in self.get(thing, "next_functions") or ()]
        if "variable" in members_of(self.base):
            found.append(self.get(thing, "variable"))
        for name in self.saved:
            saved = self.get(thing, name)
            found += [getattr(one, part, None) for one in (saved if type(saved) is tuple else (saved,))
                      for part in ("data", "unpack_hook")]
        return found


class CupyReader(NativeReader):
    def address(self, thing: Any) -> int | None:
        return getattr(self.get(thing, "data"), "ptr", None)

    def form(self, thing: Any) -> str:
        return format_form(class_name(self.get(thing, "dtype").type), self.get(thing, "shape"))


class CupyPointerReader(NativeReader):
    def address(self, thing: Any) -> int | None:
        return int(self.get(thing, "ptr"))


class JaxReader(NativeReader):
    def __init__(self, base: type, may_wait: bool) -> None:
        super().__init__(base)
        self.may_wait = may_wait

    def unseen(self, thing: Any) -> Iterable[object]:
        return [shard for shard in self.get(thing, "_arrays") or () if shard is not thing]

    def address(self, thing: Any) -> int | None:
        # Asking for it waits for an array that is still being computed.
        if self.call(thing, "is_deleted") or self.unseen(thing) or not (self.may_wait or self.call(thing, "is_ready")):
            return None
        return self.call(thing, "unsafe_buffer_pointer")  # type: ignore

    def form(self, thing: Any) -> str:
        abstract = self.get(thing, "aval")
        return format_form(class_name(abstract.dtype.type), abstract.shape)


class ThreadLocalReader(Reader):
    def unseen(self, thing: Any) -> Iterable[object]:
        """Each thread's attributes, without the table in between."""
        tables = [table for table in gc.get_referents(thing) if type(table) is dict]
        return [attributes for table in tables for attributes in list(table.values()) if type(attributes) is dict]


class Frameworks:
    """Use it in a `with`, which keeps PyTorch's subclasses and modes from hearing of the reads."""

    def __init__(self, reads_graphs: bool, may_wait: bool) -> None:
        self.reads_graphs = reads_graphs
        tensor = find("torch._C", "TensorBase", "_TensorBase")
        self.function = find("torch._C", "_FunctionBase")
        self.nodes = {id(kind) for kind in (namespace_of(find("torch._C", "_functions")) or {}).values()}
        self.readers = [reader for reader in (
            TensorReader(tensor, reads_graphs),
            CupyReader(find("cupy._core.core", "_ndarray_base")),
            CupyPointerReader(find("cupy.cuda.memory", "MemoryPointer")),
            JaxReader(find("jaxlib._jax", "ArrayImpl") or find("jaxlib.xla_extension", "ArrayImpl"), may_wait),
        ) if reader.base is not None]
        self.guards: list[Any] = []

    def __enter__(self) -> Frameworks:
        guards = (find("torch._C", "DisableTorchFunction"), find("torch._C", "_DisableTorchDispatch"))
        # Older ones have no `with`, and last for as long as the object.
        self.guards = [guard() for guard in guards if guard is not None]
        for guard in self.guards:
            getattr(guard, "__enter__", tuple)()
        return self

    def __exit__(self, *_: object) -> None:
        while self.guards:
            guard = self.guards.pop()
            if hasattr(guard, "__exit__"):
                guard.__exit__(None, None, None)

    def reader_of(self, kind: type) -> Reader | None:
        if derives_from(_local, kind):
            return ThreadLocalReader()
        if self.reads_graphs and self.function is not None:
            if derives_from(self.function, kind):
                return NodeReader(self.function)
            if id(kind) in self.nodes or class_name(kind) == "CppFunction":
                return NodeReader(kind)
        return next((reader for reader in self.readers if derives_from(reader.base, kind)), None)
