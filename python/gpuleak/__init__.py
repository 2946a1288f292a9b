"""Checks for GPU leaks from inside a Python program that runs under `gpuleak run --pools`.

The preload gathers the evidence and the gpuleak command judges it. This package only asks them. PYTEST_DONT_REWRITE
"""
from ._checks import Check, LeakError, UncheckedPoolWarning, check
from ._command import NoVerdictError, Report
from ._marks import NotActiveWarning, is_active, keep, step
from ._preload import NotActiveError
from ._snapshots import Held, Holdings, Snapshot, snapshot

__all__ = ["Check", "Held", "Holdings", "LeakError", "NoVerdictError", "NotActiveError", "NotActiveWarning", "Report",
           "Snapshot", "UncheckedPoolWarning", "check", "is_active", "keep", "snapshot", "step"]
