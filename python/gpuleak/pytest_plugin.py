"""pytest --gpuleak. Without that flag this only declares its options and markers."""
from __future__ import annotations

import os
import shlex
import traceback
from typing import Iterator

import pytest

from ._preload import NotActiveError, find_preload, require_preload
from ._pytest_checks import Checker
from ._pytest_launch import run_again_under_gpuleak

OPTIONS_HELP = "options of the gpuleak command, such as '--own mypackage --suppressions gpuleak.supp'"
RUNS_NO_TEST = ("help", "version", "collectonly", "markers", "showfixtures", "show_fixtures_per_test", "setupplan")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gpuleak")
    group.addoption("--gpuleak", action="store_true", help="fail each test that leaves GPU memory or a handle behind")
    group.addoption("--gpuleak-options", default="", metavar="OPTIONS", help=OPTIONS_HELP)
    parser.addini("gpuleak_options", OPTIONS_HELP, type="args")


def is_asked_for(options: object) -> bool:
    return getattr(options, "gpuleak", False) and not any(getattr(options, name, False) for name in RUNS_NO_TEST)


def is_xdist_worker() -> bool:
    """By its stack, since a worker's variables also reach a pytest that one of its tests starts."""
    return any(frame.f_globals.get("__name__") == "__channelexec__" for frame, _ in traceback.walk_stack(None))


def command_options(config: pytest.Config) -> list[str]:
    given = config.known_args_namespace.gpuleak_options
    try:
        return [*config.getini("gpuleak_options"), *shlex.split(given)]
    except ValueError as error:
        raise pytest.UsageError(f"--gpuleak-options or gpuleak_options cannot be split into words: {error}") from None


# Around pytest's own hooks, so that no output is captured yet and no conftest.py runs twice.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    is_started_for_us = "GPULEAK_RUN_ID" in os.environ or is_xdist_worker()
    if is_asked_for(early_config.known_args_namespace) and find_preload() is None and not is_started_for_us:
        run_again_under_gpuleak(early_config.invocation_params, command_options(early_config))
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "gpuleak_allow(reason=''): with --gpuleak, this test may leave anything behind")
    config.addinivalue_line("markers", "gpuleak_limit(size): with --gpuleak, leaks of less than this, in bytes or as "
                                       "in '10MiB', do not fail this test")
    if not is_asked_for(config.option):
        return
    try:
        require_preload()
    except NotActiveError as error:
        raise pytest.UsageError(f"--gpuleak: {error}") from None
    config.pluginmanager.register(Checker(command_options(config), config.invocation_params.dir), "gpuleak-checker")
