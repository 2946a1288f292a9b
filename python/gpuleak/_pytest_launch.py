"""A preload cannot enter a running process, so pytest is started once more."""
from __future__ import annotations

import os
import subprocess
import sys
from typing import NoReturn

import pytest

from ._installation import command


def own_command_line() -> list[str]:
    """With the interpreter's options, where Python still knows them."""
    if sys.version_info >= (3, 10):
        return [sys.executable, *sys.orig_argv[1:]]
    module = sys.modules["__main__"].__spec__
    return [sys.executable, *(["-m", module.name] if module is not None else sys.argv[:1]), *sys.argv[1:]]


def run_again_under_gpuleak(invocation: pytest.Config.InvocationParams, options: list[str]) -> NoReturn:
    if invocation.plugins:
        raise pytest.UsageError("--gpuleak cannot start pytest again with the plugins given to pytest.main(); start "
                                "this program as `gpuleak run --pools -- python ...`")
    arguments = [str(argument) for argument in invocation.args]
    # Each test's failure has its stacks already.
    wrapper = [command(), "run", "--pools", "--discard-clean", "--no-stacks", *options, "--"]
    sys.stdout.flush()
    sys.stderr.flush()
    if arguments == sys.argv[1:]:
        os.execvp(wrapper[0], [*wrapper, *own_command_line()])
    # The program around pytest.main() must not run twice.
    raise SystemExit(subprocess.call([*wrapper, sys.executable, "-m", "pytest", *arguments]))
