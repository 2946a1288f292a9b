"""The arrays of PyTorch, CuPy and JAX, through their native base classes: where each lies, and what it keeps unseen."""
from __future__ import annotations

import gc
import sys
from typing import Any, Callable, Iterable

from .objects import ThreadLocal, class_name, derives_from, members_of, namespace_of

SPARSE_PARTS = {"torch.sparse_coo": ("_indices", "_values"),
                "torch.sparse_csr": ("crow_indices", "col_indices", "values"),
                "torch.sparse_csc": ("ccol_indices", "row_indices", "values"),
                "torch.sparse_bsr": ("crow_indices", "col_indices", "values"),
                "torch.sparse_bsc": ("ccol_indices", "row_indices", "values")}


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


def is_being_traced() -> bool:
    """torch.jit.trace records even a question about a tensor's shape."""
    state = find("torch._C", "_get_tracing_state")
    return state is not None and state() is not None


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
    def __init__(self, base: type, reads_graphs: bool, is_invited: bool) -> None:
        super().__init__(base)
        self.reads_graphs = reads_graphs
        self.is_invited = is_invited
        self.copies_on_write = find("torch._C", "_is_cow_tensor")

    def address(self, thing: Any) -> int | None:
        # Such a subclass answers with its own code, and keeps its real tensors in attributes.
        if self.get(thing, "_python_dispatch") or (self.copies_on_write and attempt(self.copies_on_write, thing)):
            return None
        return self.call(thing, "data_ptr")  # type: ignore

    def gradient(self, thing: Any) -> object:
        return self.get(thing, "grad") if self.get(thing, "is_leaf") or self.get(thing, "retains_grad") else None

    def unseen(self, thing: Any) -> Iterable[object]:
        if not self.reads_graphs:
            return ()
        found = [self.get(thing, "grad_fn"), self.gradient(thing)]
        # These are operators, which PyTorch's profiler would hear of.
        if self.is_invited and not self.get(thing, "_python_dispatch"):
            found += [self.call(thing, part) for part in SPARSE_PARTS.get(str(self.get(thing, "layout")), ())]
        return found

    def form(self, thing: Any) -> str:
        shape = self.get(thing, "shape")
        return "" if shape is None else format_form(self.get(thing, "dtype"), shape)


class StorageReader(NativeReader):
    def address(self, thing: Any) -> int | None:
        return self.call(thing, "data_ptr")  # type: ignore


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
    def __init__(self, base: type, is_invited: bool) -> None:
        super().__init__(base)
        self.is_invited = is_invited

    def unseen(self, thing: Any) -> Iterable[object]:
        return [shard for shard in self.get(thing, "_arrays") or () if shard is not thing]

    def address(self, thing: Any) -> int | None:
        if self.call(thing, "is_deleted") or self.unseen(thing):
            return None
        # Asking for it waits for an array that is still being computed.
        if not (self.is_invited or self.call(thing, "is_ready")):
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
    """Use it in a `with`, which keeps PyTorch's subclasses, modes and autograd from hearing of the reads.

    A search is invited if the program has asked for it. Otherwise it comes between any two instructions.
    """

    def __init__(self, reads_graphs: bool, is_invited: bool) -> None:
        self.reads_graphs = reads_graphs
        tensor = find("torch._C", "TensorBase", "_TensorBase")
        self.function = find("torch._C", "_FunctionBase")
        self.nodes = {id(kind) for kind in (namespace_of(find("torch._C", "_functions")) or {}).values()}
        self.readers = [reader for reader in (
            TensorReader(tensor, reads_graphs, is_invited),
            StorageReader(find("torch._C", "StorageBase")),
            CupyReader(find("cupy._core.core", "_ndarray_base")),
            CupyPointerReader(find("cupy.cuda.memory", "MemoryPointer")),
            JaxReader(find("jaxlib._jax", "ArrayImpl") or find("jaxlib.xla_extension", "ArrayImpl"), is_invited),
        ) if reader.base is not None]
        self.guards: list[Any] = []

    def __enter__(self) -> Frameworks:
        guards = (find("torch._C", name)
                  for name in ("DisableTorchFunction", "_DisableTorchDispatch", "_AutoDispatchBelowAutograd"))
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
        if derives_from(ThreadLocal, kind):
            return ThreadLocalReader()
        if self.reads_graphs and self.function is not None:
            if derives_from(self.function, kind):
                return NodeReader(self.function)
            if id(kind) in self.nodes or class_name(kind) == "CppFunction":
                return NodeReader(kind)
        return next((reader for reader in self.readers if derives_from(reader.base, kind)), None)
