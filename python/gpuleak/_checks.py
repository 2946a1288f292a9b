"""Checks what a stretch of the program leaves behind."""
from __future__ import annotations

import gc
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Sequence

from ._command import Report, judge
from ._preload import require_preload


class LeakError(AssertionError):
    """A check has failed. Its text is gpuleak's explanation."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


class UncheckedPoolWarning(RuntimeWarning):
    """A check has passed, but some memory lay in a pool that gpuleak cannot see into."""


class Stretch:
    """A named part of the run, which begins now. Findings name it as their test."""

    def __init__(self, name: str) -> None:
        self.preload = require_preload()
        self.preload.scopes.begin(name.encode(errors="replace"))
        self.start: int = self.preload.python.this_moment()

    def is_clear(self) -> bool:
        """Whether nothing is left to judge, once the collector has had its turn, unless it is turned off."""
        if not self.preload.python.needs_judging(self.start):
            return True
        if gc.isenabled():
            gc.collect()
        return not self.preload.python.needs_judging(self.start)

    def judge(self, limit: int | str | None, options: Sequence[str], fixtures: dict[str, object] | None = None,
              folder: Path | None = None) -> Report:
        if limit is not None and not isinstance(options, str):
            options = [*options, f"--min-bytes={limit}"]
        report = judge(partial(self.preload.python.write_leftovers, self.start, fixtures), options, folder)
        if limit is not None and not report.failed:
            self.allow()
        return report

    def allow(self) -> None:
        self.preload.python.keep_since(self.start)

    def end(self, failed: bool) -> None:
        self.preload.scopes.end(failed)


class Check:
    """See `check`. After the block, `report` has the result."""

    def __init__(self, name: str, limit: int | str | None, options: Sequence[str]) -> None:
        require_preload()
        self.report: Report | None = None
        self._name = name
        self._limit = limit
        self._options = options

    def __enter__(self) -> Check:
        self.report = None
        self._stretch = Stretch(self._name)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is not None:
                return
            self.report = self._judge()
        finally:
            self._stretch.end(failed=self.report is None or self.report.failed)
        if self.report.failed:
            raise LeakError(self.report)
        if self.report.data.get("unchecked_pools"):
            warnings.warn(self.report.data["verdict"], UncheckedPoolWarning, stacklevel=2)

    def _judge(self) -> Report:
        if not self._stretch.preload.python.has_used_cuda():
            return Report("This process has not used CUDA yet, so it has left nothing behind.", {"findings": []})
        self._stretch.is_clear()  # even then, only the command can say which pools were not checked
        return self._stretch.judge(self._limit, self._options)

    def __repr__(self) -> str:
        return repr(self.report) if self.report is not None else f"<{self._name}, with no result>"


def check(name: str | None = None, *, limit: int | str | None = None, options: Sequence[str] = ()) -> Check:
    """For a `with` block: raises LeakError if it leaves GPU memory or a handle behind, or releases in the wrong order.

    Leaks of less than `limit`, in bytes or as in "10MiB", pass. `options` are those of `gpuleak report`.
    Without the preload it raises NotActiveError.
    """
    caller = sys._getframe(1)
    return Check(name or f"check() at {Path(caller.f_code.co_filename).name}:{caller.f_lineno}", limit, options)
