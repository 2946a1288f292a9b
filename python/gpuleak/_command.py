"""Has the gpuleak command judge a record that the preload writes."""
from __future__ import annotations

import html
import json
import os
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen  # by name, so that a test's mock of these modules does not reach them
from tempfile import TemporaryDirectory
from typing import Any, Callable, Sequence

from ._installation import command

STATUS_FINDINGS = 23


class NoVerdictError(RuntimeError):
    """The evidence is missing or incomplete, so the check proves nothing."""


@dataclass(frozen=True, repr=False)
class Report:
    """What `gpuleak report` says: `text` as on a terminal, and `data` as in its JSON."""

    text: str
    data: dict[str, Any]
    failed: bool = False

    @property
    def findings(self) -> list[dict[str, Any]]:
        """The errors and warnings."""
        return [finding for finding in self.data["findings"] if finding["severity"] != "note"]

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.text)}</pre>"


def judge(write_record: Callable[[bytes], bool], options: Sequence[str], folder: Path | None = None) -> Report:
    """Runs the command in `folder`, to which the paths in `options` and in the text are relative."""
    if isinstance(options, str):
        raise TypeError(f"options must be a list of words, such as {options.split()!r}")
    with TemporaryDirectory(prefix="gpuleak-") as scratch:
        record, data = Path(scratch, "record.json"), Path(scratch, "report.json")
        if not write_record(os.fsencode(record)):
            raise NoVerdictError(f"gpuleak could not write {record}, or could not record this process; see that "
                                 "TMPDIR names a writable folder with free space")
        with Popen([command(), "report", *options, "--format=text", "-o", "-", "--format=json", "-o", data, record],
                   cwd=folder, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, encoding="utf-8", errors="replace") as process:
            text, complaints = process.communicate()
        if process.returncode not in (0, STATUS_FINDINGS):
            raise NoVerdictError(f"gpuleak gave no verdict:\n{text}{complaints}".rstrip())
        return Report(text.rstrip(), json.loads(data.read_bytes()), process.returncode == STATUS_FINDINGS)
