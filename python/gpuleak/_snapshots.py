"""What each line holds at one moment, and the difference between two."""
from __future__ import annotations

import html
import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Iterable, Iterator, Sequence

from ._command import Report, judge
from ._preload import require_preload

MOST_ROWS = 20


@dataclass(frozen=True)
class Held:
    """What one line of yours holds of one resource, or in a difference how much more."""

    file: str
    line: int
    source: str
    resource: str
    count: int
    bytes: int
    held_by: str


def format_bytes(size: float, sign: str) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if abs(size) < 1024 or unit == "GiB":
            break
        size /= 1024
    return f"{size:{sign}.{0 if unit == 'B' or abs(size) >= 10 else 1}f} {unit}"


class Holdings:
    """Lines, the largest first. A notebook shows them as a table."""

    def __init__(self, lines: Iterable[Held], is_difference: bool = False) -> None:
        totals: dict[tuple[str, int, str], Held] = {}
        for held in lines:
            place = (held.file, held.line, held.resource)
            known = totals.get(place)
            totals[place] = held if known is None else replace(known, count=known.count + held.count,
                                                               bytes=known.bytes + held.bytes)
        self.lines = sorted((held for held in totals.values() if held.count or held.bytes),
                            key=lambda held: (-abs(held.bytes), -abs(held.count)))
        self._sign = "+" if is_difference else ""
        self._when_empty = "No line holds more or less than before." if is_difference else "No line holds anything."

    def __iter__(self) -> Iterator[Held]:
        return iter(self.lines)

    def __len__(self) -> int:
        return len(self.lines)

    def _table(self) -> list[Sequence[str]]:
        rows: list[Sequence[str]] = [("size", "count", "resource", "line", "source", "held by")]
        rows += [(format_bytes(held.bytes, self._sign), f"{held.count:{self._sign}}", held.resource,
                  f"{os.path.basename(held.file)}:{held.line}", held.source.strip(), held.held_by)
                 for held in self.lines[:MOST_ROWS]]
        return rows

    def _footer(self) -> str:
        rest = len(self.lines) - MOST_ROWS
        return self._when_empty if not self.lines else f"and {rest} more lines" if rest > 0 else ""

    def __repr__(self) -> str:
        rows = self._table() if self.lines else []
        widths = [max(map(len, column)) for column in zip(*rows)]
        text = ["  ".join(cell.rjust(width) if column < 2 else cell.ljust(width)
                          for column, (cell, width) in enumerate(zip(row, widths))).rstrip() for row in rows]
        return "\n".join([*text, self._footer()]).rstrip()

    def _repr_html_(self) -> str:
        rows = self._table() if self.lines else []
        cells = ("".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
                 for tag, row in zip(["th", *["td"] * MOST_ROWS], rows))
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table><p>{self._footer()}</p>"


def held_of(finding: dict[str, Any]) -> Held:
    site = finding["site"] or {}
    return Held(site.get("file") or site.get("module") or "", site.get("line", 0), site.get("source", ""),
                finding["resource"], finding["count"], finding["bytes"], finding.get("held_by", ""))


class Snapshot(Holdings):
    """`later - earlier` gives the lines that hold more or less. `report` has all else, such as growth."""

    def __init__(self, report: Report) -> None:
        super().__init__(held_of(finding) for finding in report.data["findings"]
                         if finding["kind"] == "live-at-termination" and finding["owner"] == "application")
        self.report = report

    def __sub__(self, earlier: Snapshot) -> Holdings:
        if not isinstance(earlier, Snapshot):
            return NotImplemented
        taken = (replace(held, count=-held.count, bytes=-held.bytes) for held in earlier)
        return Holdings([*self, *taken], is_difference=True)

    def save(self, file: str | os.PathLike[str]) -> None:
        """As a JSON report, for `gpuleak report` and `gpuleak diff`."""
        Path(file).write_text(json.dumps(self.report.data))


def snapshot(*, options: Sequence[str] = ()) -> Snapshot:
    """What each line holds now, and who keeps it. It has no reference to any of that.

    `options` are those of `gpuleak report`. Without the preload it raises NotActiveError.
    """
    preload = require_preload()
    if not preload.python.has_used_cuda():
        return Snapshot(Report("This process has not used CUDA yet.",
                               {"format": "gpuleak-report", "schema_version": 1, "findings": []}))
    return Snapshot(judge(preload.python.write_snapshot, options))
