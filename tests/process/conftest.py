"""Fixtures that build small programs against the simulator and run them bare, under the preload or under the CLI.

$GPULEAK_BUILD is the build folder and $GPULEAK_CUDA the toolkit, whose headers the programs include.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER_VARIABLES = ("RANK", "WORLD_SIZE", "OMPI_", "PMI", "MV2_", "SLURM_", "PALS_", "FLUX_", "JSM_")

sys.path.append(str(ROOT / "tests"))
import case_header  # noqa: E402


class Bench:
    """One test's scratch folder, and the built products."""

    root = ROOT
    build = Path(os.environ.get("GPULEAK_BUILD", ROOT / "build")).resolve()
    cuda = Path(os.environ.get("GPULEAK_CUDA", "/usr/local/cuda"))
    library = build / "interpose/libgpuleak.so"
    cli = build / "report/gpuleak"
    sim = build / "tests/sim"
    compiler = ["g++", "-std=c++17", "-g", "-O1", "-pthread",
                *(f"-I{path}" for path in (cuda / "include", *cuda.glob("targets/*/include"), ROOT / "tests/cases",
                                           ROOT / "interpose/include"))]
    precompiled = []

    def __init__(self, folder):
        self.folder = folder
        self.reports = folder / "reports"

    def compile(self, source, name="app", runtime="static", flags=(), shared=False):
        """`source` is a Path, or C++ text that follows #include "case.h". `runtime`: static, shared or None."""
        if not isinstance(source, Path):
            text, source = source, self.folder / f"{name}.cpp"
            source.write_text('#include "case.h"\n' + text)
        output = self.folder / name
        flags = [*(["-shared", "-fPIC"] if shared else []), *map(str, flags)]
        header = self.precompiled if case_header.can_use_precompiled(source.read_text(), flags) else []
        cudart = {"static": ["-lcudart_static"], "shared": ["-lcudart"], None: []}[runtime]
        command = [*self.compiler, *header, "-Wl,--as-needed", source, "-o", output, f"-L{self.sim}",
                   f"-L{self.sim}/libs", f"-L{self.folder}", *flags, *cudart, "-lcuda", "-ldl", "-lrt"]
        done = subprocess.run(command, capture_output=True, text=True, env=self.environment())
        assert done.returncode == 0, done.stderr
        return output

    def environment(self, **variables):
        """The simulator on the search path, and nothing of gpuleak's or a launcher's. A value of None unsets."""
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("GPULEAK_", "LD_PRELOAD", "GITHUB_", *LAUNCHER_VARIABLES))}
        merged = inherited | {"LD_LIBRARY_PATH": f"{self.sim}:{self.sim}/libs:{self.folder}"} | variables
        return {name: str(value) for name, value in merged.items() if value is not None}

    def preloaded(self, **variables):
        return self.environment(**{"LD_PRELOAD": self.library, "GPULEAK_DIR": self.reports} | variables)

    def execute(self, command, environment, **options):
        defaults = {"cwd": self.folder, "capture_output": True, "text": True, "errors": "replace", "timeout": 180}
        return subprocess.run([str(word) for word in command], env=environment, **defaults | options)

    def bare(self, *command, **variables):
        return self.execute(command, self.environment(**variables))

    def record(self, *command, **variables):
        """Runs under the preload, which writes to `self.reports`."""
        return self.execute(command, self.preloaded(**variables))

    def gpuleak(self, *arguments, **variables):
        return self.execute([self.cli, *arguments], self.environment(**variables))

    def report(self, *arguments, status=(0, 23)):
        """The merged report of `self.reports`, as JSON."""
        done = self.gpuleak("report", "--format", "json", *arguments, self.reports)
        assert done.returncode in status, done.stderr
        return json.loads(done.stdout)

    def faults(self, *arguments):
        """The errors and warnings."""
        return [finding for finding in self.report(*arguments)["findings"] if finding["severity"] != "note"]

    def line_of(self, text, name="app"):
        """The number of the one line that holds `text`, in a source that `compile` wrote."""
        lines = (self.folder / f"{name}.cpp").read_text().splitlines()
        [number] = [number for number, line in enumerate(lines, 1) if text in line]
        return number


def pytest_configure():
    # Under nohup or in a shell's background these are ignored, and the programs that tests signal would inherit that.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


@pytest.fixture(scope="session", autouse=True)
def precompiled_header(tmp_path_factory):
    Bench.precompiled = case_header.precompile(Bench.compiler, tmp_path_factory.mktemp("header"))


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture(scope="module")
def module_bench(tmp_path_factory):
    """For a program that a module's tests share."""
    return Bench(tmp_path_factory.mktemp("module"))
