"""What the tests of Python programs share."""

import json
import os
import shutil
import textwrap

from views_support import SOURCES, build_once, clock

SKIP = "import ctypes, sys\nskip_seconds = ctypes.CDLL(None).skip_seconds\n"


def install(bench, package, source):
    folder = bench.folder / "venv/lib/site-packages" / package
    folder.mkdir(parents=True)
    (folder / "__init__.py").write_text(textwrap.dedent(source))
    return folder


def install_torch(bench, source=(SOURCES / "owning_torch.py").read_text()):
    libraries = install(bench, "torch", source) / "lib"
    libraries.mkdir()
    c10 = build_once(bench, "c10.cpp", "libc10.so", runtime=None, shared=True)
    pool = build_once(bench, "c10_cuda.cpp", "libc10_cuda.so", runtime="shared", shared=True,
                      flags=["-lc10", "-Wl,-rpath,$ORIGIN", "-s"])
    for library in (c10, pool):
        shutil.copy(library, libraries)


def with_package(bench, *folders):
    """Variables under which Python finds the checkout's package, and that finds the build's command."""
    search = [bench.folder / "venv/lib/site-packages", bench.root / "python", *folders]
    return {"PYTHONPATH": ":".join(map(str, search)), "PATH": f"{bench.cli.parent}:{os.environ['PATH']}",
            "PYTHONDONTWRITEBYTECODE": 1}


def write_script(bench, source):
    script = bench.folder / "train.py"
    script.write_text(SKIP + textwrap.dedent(source))
    return script


def run(bench, interpreter, *arguments, options=(), status=(0, 23), **variables):
    """The report of train.py, and what it printed."""
    done = bench.gpuleak("run", "--format", "json", "-o", "report.json", *options, "--", interpreter, "train.py",
                         *arguments, LD_PRELOAD=clock(bench), **with_package(bench) | variables)
    assert done.returncode in status, done.stderr
    return json.loads((bench.folder / "report.json").read_text()), done.stdout
