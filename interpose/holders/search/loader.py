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
    """The search calls no Python code but JAX's and the standard library's. Any other is a signal handler, which the
    interpreter runs wherever it happens to be."""
    standard_library = sys.modules["os"].__file__.removesuffix("os.py")  # type: ignore
    place = error.__traceback__
    while place is not None:
        file = place.tb_frame.f_code.co_filename
        is_standard = file.startswith((standard_library, "<frozen ")) and "-packages/" not in file
        if not (file.startswith(FILE_PREFIX) or is_standard or "-packages/jax" in file):
            return True
        place = place.tb_next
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
