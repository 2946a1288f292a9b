"""The wheel and the tarball, as released: built for glibc 2.28, and doing the main job far from the checkout."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from conftest import ROOT
from python_support import install_torch
from test_ci_install import LEAK, output_of
from test_python_package import SUITE

JOB = """import gpuleak, torch
kept = []
try:
    with gpuleak.check():
        kept.append(torch.Tensor())
except gpuleak.LeakError as error:
    print(error.report.findings[0]["held_by"])
"""


def package(folder, kind):
    return Path(output_of(ROOT / "scripts/package", "--only", kind, "--output", folder).strip())


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return package(tmp_path_factory.mktemp("dist"), "wheel")


def pip_install(bench, version, what, *options):
    """Into a new virtual environment, whose `bin` it gives."""
    base = sys.executable if version == "system" else output_of(ROOT / "tests/python/interpreters", version).strip()
    output_of(base, "-m", "venv", "--without-pip", "--system-site-packages", bench.folder / "env")
    pip = output_of(ROOT / "tests/python/interpreters", "3.9").strip()  # the one pip that serves them all
    output_of(pip, "-m", "pip", "--python", bench.folder / "env/bin/python", "install", "--no-index", "--no-cache-dir",
              *options, what)
    return bench.folder / "env/bin"


def check_main_job(bench, programs):
    install_torch(bench)
    (bench.folder / "job.py").write_text(JOB)
    done = bench.bare(programs / "gpuleak", "run", "--pools", "--", programs / "python", "job.py",
                      PYTHONPATH="venv/lib/site-packages")
    assert (done.returncode, done.stdout) == (0, "kept (a list of 1) in job.py\n"), done.stderr
    done = bench.bare(programs / "gpuleak", "run", "--", bench.compile(LEAK))
    assert done.returncode == 23 and f"app.cpp:{bench.line_of('cudaMalloc')}" in done.stderr


@pytest.mark.parametrize("version", ["3.9", "3.15", "3.14t"])
def test_one_wheel_serves_every_python(bench, wheel, version):
    assert re.search(r"-py3-none-manylinux_2_(1\d|2[0-8])_", wheel.name)
    programs = pip_install(bench, version, wheel)
    check_main_job(bench, programs)
    [installed] = bench.folder.glob("env/lib/*/site-packages/gpuleak")
    assert (installed / "py.typed").exists() and list(installed.glob("_prefix/share/doc/gpuleak/licenses/elfutils/*"))


def test_pytest_finds_the_installed_plugin(bench, wheel):
    programs = pip_install(bench, "system", wheel)
    install_torch(bench)
    (bench.folder / "test_suite.py").write_text("if True:" + SUITE)
    done = bench.bare(programs / "python", "-m", "pytest", "--gpuleak", "-n", "2", "test_suite.py", PLANT=1,
                      PYTHONPATH="venv/lib/site-packages")
    assert done.returncode == 1 and "1 failed, 3 passed" in done.stdout and "held by CACHE" in done.stdout, done.stderr


def test_the_program_inherits_nothing_from_the_wheels_python(bench, wheel):
    programs = pip_install(bench, "3.12", wheel)
    done = bench.bare(programs / "gpuleak", "run", "--allow-no-cuda", "--", "sh", "-c",
                      "echo ${LC_CTYPE-unset}; grep SigIgn /proc/self/status", LANG="C", LC_ALL=None, LC_CTYPE=None)
    locale, _, ignored = done.stdout.split()
    assert locale == "unset" and not int(ignored, 16) & 1 << signal.SIGPIPE - 1


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_pip_installs_from_a_git_url(bench, monkeypatch):
    for name, value in (("COUNT", "1"), ("KEY_0", "safe.directory"), ("VALUE_0", "*")):
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    output_of("git", "clone", "--quiet", "--bare", ROOT, bench.folder / "gpuleak.git")
    check_main_job(bench, pip_install(bench, "3.9", f"git+{(bench.folder / 'gpuleak.git').as_uri()}"))


def test_the_tarball_runs_on_glibc_2_28(bench, wheel):
    """The toolchain's own C library stands in for an old system's: programs are given it as their loader."""
    with tarfile.open(package(bench.folder, "tarball")) as archive:
        archive.extractall(bench.folder / "unpacked")
    [prefix] = (bench.folder / "unpacked").iterdir()
    assert "glibc 2.28 or newer" in (prefix / "README").read_text()
    tools = Path((ROOT / "build-package/gpuleak-toolchain").read_text())
    [loader] = tools.glob("*-conda-linux-gnu/sysroot/lib64/ld-linux*.so.?")
    [compiler] = tools.glob("bin/*-conda-linux-gnu-g++")
    variables = os.environ | {"PATH": f"{tools}/bin:{os.environ['PATH']}"}
    output_of("ninja", "-C", ROOT / "build-package", "sim", env=variables)
    simulator = ROOT / "build-package/tests/sim"

    (bench.folder / "app.cpp").write_text('#include "case.h"\n' + LEAK)
    output_of(compiler, *bench.compiler[1:], bench.folder / "app.cpp", "-o", bench.folder / "app", f"-L{simulator}",
              "-lcudart_static", "-lcuda", "-ldl", "-lrt", f"-Wl,--dynamic-linker={loader}")
    output_of(tools / "bin/patchelf", "--set-interpreter", loader, prefix / "bin/gpuleak")
    old = bench.folder / "old"
    old.mkdir()
    shutil.copy(tools / "lib/libgcc_s.so.1", old)
    environment = bench.environment(LD_LIBRARY_PATH=f"{simulator}:{loader.parent}:{old}")
    done = bench.execute([prefix / "bin/gpuleak", "run", "--notes", "--", "./app"], environment)
    assert done.returncode == 23 and f"app.cpp:{bench.line_of('cudaMalloc')}" in done.stderr, done.stderr
    assert "= lost: " in done.stderr and "libunwind was not found" not in done.stderr
    assert "version 2.28" in subprocess.check_output([loader, loader.parent / "libc.so.6"], text=True, env=environment)
