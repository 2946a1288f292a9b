"""Runs the other modules, which are never files, and never enter sys.modules."""
if "sys" not in globals():  # the preload provides both, since the program may have hooks on imports
    import builtins
    import sys

MODULES: "dict[str, object]" = {}
FILE_PREFIX = "<gpuleak "


def import_module(name: str, _globals: object, _locals: object, _names: object, level: int) -> object:
    # The program may be in the middle of an import, and may have hooks for them.
    return MODULES[name] if level else sys.modules.get(name) or builtins.__import__(name)


def load(name: str, source: str) -> None:
    module = type(sys)(f"gpuleak.{name}")
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_module}
    exec(compile(source, f"{FILE_PREFIX}{name}>", "exec"), vars(module))
    MODULES.setdefault(name, module)  # another thread may have been quicker


def is_programs(error: Exception) -> bool:
    """The interpreter runs a signal handler wherever it happens to be, and gives it that frame.

    The search itself reaches no Python code but a framework's and the standard library's.
    """
    standard_library = sys.modules["os"].__file__.removesuffix("os.py")  # type: ignore
    place = error.__traceback__
    while place is not None and place.tb_next is not None:
        caller, place = place.tb_frame, place.tb_next
        file = place.tb_frame.f_code.co_filename
        if file.startswith(FILE_PREFIX):
            continue
        if not (file.startswith((standard_library, "<frozen ")) or "-packages/" in file):
            return True
        values = place.tb_frame.f_locals.values()
        if any(one is caller for value in values for one in (value if type(value) is tuple else (value,))):
            return True
    return False


def run(sources: str, function: str, arguments: "tuple[object, ...]") -> bytes:
    """If the search fails, the one field says why. What the program's own code raises meanwhile is passed on to it."""
    try:
        for module in sources.split("\f")[1 + len(MODULES):]:
            load(*module.split("\n", 1))
        return bytes(vars(MODULES["look"])[function](*arguments))
    except Exception as error:
        if is_programs(error):
            raise
        return f"{type(error).__name__}: {error}".replace("\0", " ").encode(errors="replace") + b"\0"
