"""Checks each test after its teardown."""
from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any, Generator, Mapping

import pytest
from _pytest.runner import runtestprotocol

from ._checks import Stretch
from ._command import NoVerdictError
from ._preload import require_preload

Wrapper = Generator[None, Any, None]


def limit_of(item: pytest.Item) -> int | str | None:
    marker = item.get_closest_marker("gpuleak_limit")
    if marker is None:
        return None
    sizes = [*marker.args, *marker.kwargs.values()]
    if len(sizes) != 1 or type(sizes[0]) not in (int, str):
        raise NoVerdictError("gpuleak_limit needs one size, in bytes or as in gpuleak_limit('10MiB')")
    size: int | str = sizes[0]
    return size


class Fixtures:
    """What those that outlive a test have set up. It keeps nothing alive for longer than pytest does."""

    def __init__(self) -> None:
        self.results: dict[int, tuple[str, object]] = {}
        self.attributes: list[tuple[Any, str]] = []  # setup_class and its kin return nothing, and set these instead

    def values(self) -> dict[str, object]:
        attributes = {f"{owner.__name__}.{name}": vars(owner).get(name) for owner, name in self.attributes}
        return {**attributes, **dict(self.results.values())}


def namespace_around(request: pytest.FixtureRequest) -> tuple[Any, Mapping[str, object]]:
    """A fixture's class or module."""
    owner = getattr(request.node, "obj", None)
    return owner, vars(owner) if inspect.isclass(owner) or inspect.ismodule(owner) else {}


def fail(report: pytest.TestReport, explanation: str) -> None:
    report.outcome = "failed"
    report.longrepr = explanation


class Checker:
    def __init__(self, options: list[str], folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.preload = require_preload()
        self.fixtures = Fixtures()
        self.stretch: Stretch | None = None
        self.has_passed = False
        self.explanation = ""
        self.fails_teardown = True

    def pytest_report_header(self) -> str:
        return "gpuleak: each test is checked after its teardown"

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        self.stretch, self.has_passed, self.explanation = Stretch(item.nodeid), True, ""
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: pytest.FixtureRequest) -> Wrapper:
        if fixturedef.scope == "function":
            yield
            return
        owner, namespace = namespace_around(request)
        start, before = self.preload.python.this_moment(), {name: id(value) for name, value in namespace.items()}
        outcome = yield
        self.preload.python.set_aside(start)
        self.fixtures.attributes += [(owner, name) for name in namespace if before.get(name) != id(namespace[name])]
        if outcome.excinfo is None:
            self.fixtures.results[id(fixturedef)] = (fixturedef.argname, outcome.get_result())

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        self.fixtures.results.pop(id(fixturedef), None)

    # Outermost, so that the outcome is final and no other plugin still needs the test's arguments.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Wrapper:
        report = (yield).get_result()
        self.has_passed &= report.passed
        if report.when != "teardown" or self.stretch is None:
            return
        stretch, self.stretch = self.stretch, None
        try:
            # What a test that did not pass leaves behind lies in its traceback, which pytest keeps.
            self.explanation = self.explain_leftovers(item, stretch) if self.has_passed else ""
        except NoVerdictError as error:
            self.explanation = str(error)
        finally:
            stretch.end(failed=not self.has_passed)
        if self.explanation and self.fails_teardown:
            fail(report, self.explanation)

    def explain_leftovers(self, item: pytest.Item, stretch: Stretch) -> str:
        """Empty if the test passes."""
        arguments = getattr(item, "funcargs", None)
        if arguments:
            arguments.clear()  # as pytest does a moment later
        limit = limit_of(item)
        if item.get_closest_marker("gpuleak_allow") is not None:
            stretch.allow()
        if stretch.is_clear():
            return ""
        report = stretch.judge(limit, self.options, self.fixtures.values(), self.folder)
        if report.findings:
            self.preload.python.count_as_left(stretch.start)
        return report.text if report.failed else ""

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> object:
        """A leak should read as the test's failure, and not as an error beside a pass. So its reports wait.

        Where another plugin runs the test itself, as one that repeats it does, it is the teardown that fails.
        """
        done = self.offer_to_other_plugins(item, nextitem)
        if done is not None:
            return done
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        self.fails_teardown = False
        try:
            reports = runtestprotocol(item, log=False, nextitem=nextitem)
        finally:
            self.fails_teardown = True
        if self.explanation:
            fail(next((report for report in reports if report.when == "call"), reports[-1]), self.explanation)
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def offer_to_other_plugins(self, item: pytest.Item, nextitem: pytest.Item | None) -> object:
        """To those between this one and pytest's own runner, which pluggy would otherwise never ask."""
        hooks = item.config.hook.pytest_runtest_protocol.get_hookimpls()
        arguments = {"item": item, "nextitem": nextitem}
        for hook in reversed(hooks[:[hook.plugin for hook in hooks].index(self)]):
            if hook.plugin_name == "runner":
                break
            done = hook.function(*(arguments[name] for name in hook.argnames))
            if done is not None:
                return done
        return None
