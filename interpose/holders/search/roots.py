"""Where chains begin: the namespaces of modules, of running functions and of pytest's fixtures."""
from __future__ import annotations

import os
import sys
from types import FrameType, ModuleType
from typing import Any

from .objects import VariableReader, is_a, namespace_of, variables_of

STANDARD_LIBRARY = os.path.dirname(os.__file__) + "/"


class Root:
    def __init__(self, namespace: dict[str, Any], place: str, file: str = "", is_fixture: bool = False) -> None:
        self.namespace = namespace
        self.place = place  # follows a name
        self.file = file
        self.is_fixture = is_fixture


def is_installed(file: str) -> bool:
    return "-packages/" in file or file.startswith((STANDARD_LIBRARY, "<frozen "))


def title_of(file: str) -> str:
    if "/ipykernel_" in file or file.startswith("<ipython-input-"):
        return "the notebook"
    _, installed, below = file.rpartition("-packages/")
    return below if installed else file.rpartition("/")[2]


def global_root(namespace: dict[str, Any]) -> tuple[Root, bool]:
    """With whether it is the user's."""
    file, name = namespace.get("__file__"), namespace.get("__name__")
    if type(file) is str:
        return Root(namespace, f" in {title_of(file)}", file), not is_installed(file)
    if type(name) is str and name == "__main__":
        return Root(namespace, " in the notebook" if "get_ipython" in namespace else " in __main__"), True
    return Root(namespace, f" in {name}" if type(name) is str else "", STANDARD_LIBRARY), False


def running_frames() -> list[FrameType]:
    """Outermost first, since a caller's name for a thing is the better known. The search's own are left out."""
    tops = sys._current_frames()
    # Without the GIL, other threads' frames change while they are read.
    if not getattr(sys, "_is_gil_enabled", lambda: True)():
        tops = {0: sys._getframe()}
    frames = []
    while tops:
        frame: FrameType | None = tops.popitem()[1]
        while frame is not None:
            if not frame.f_code.co_filename.startswith("<gpuleak "):
                frames.append(frame)
            frame = frame.f_back
    return frames[::-1]


class Roots:
    def __init__(self, read_variable: VariableReader) -> None:
        self.users: list[Root] = []
        self.library_locals: list[Root] = []
        self.libraries: list[Root] = []
        self.user_modules: set[str] = set()
        self.modules = [module for module in list(sys.modules.values()) if is_a(module, ModuleType)]
        frames = running_frames()
        namespaces = [*(frame.f_globals for frame in frames), *map(namespace_of, self.modules)]
        for namespace in {id(one): one for one in namespaces if type(one) is dict}.values():
            root, is_users = global_root(namespace)
            (self.users if is_users else self.libraries).append(root)
            if is_users and type(namespace.get("__name__")) is str:
                self.user_modules.add(namespace["__name__"])
        for frame in frames:
            file = frame.f_code.co_filename
            root = Root(variables_of(frame, read_variable), f" in {frame.f_code.co_name}() of {title_of(file)}", file)
            (self.library_locals if is_installed(file) else self.users).append(root)
