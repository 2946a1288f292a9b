"""What the tests of Python programs share."""

import json
import textwrap

from views_support import clock

SKIP = "import ctypes, sys\nskip_seconds = ctypes.CDLL(None).skip_seconds\n"


def install(bench, package, source):
    folder = bench.folder / "venv/lib/site-packages" / package
    folder.mkdir(parents=True)
    (folder / "__init__.py").write_text(textwrap.dedent(source))
    return folder


def write_script(bench, source):
    script = bench.folder / "train.py"
    script.write_text(SKIP + textwrap.dedent(source))
    return script


def run(bench, interpreter, *arguments, options=(), status=(0, 23), **variables):
    """The report of train.py, and what it printed."""
    done = bench.gpuleak("run", "--format", "json", "-o", "report.json", *options, "--", interpreter, "train.py",
                         *arguments, LD_PRELOAD=clock(bench), PYTHONPATH=bench.folder / "venv/lib/site-packages",
                         **variables)
    assert done.returncode in status, done.stderr
    return json.loads((bench.folder / "report.json").read_text()), done.stdout
