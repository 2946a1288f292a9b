"""What a check of a real program is, and the verdicts that suit any program."""
import json
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
MOST_LINES_WHEN_CLEAN = 25
STATUS_FINDINGS = 23
Finding = dict[str, Any]


@dataclass
class Outcome:
    status: int
    output: str
    text: str
    findings: list[Finding]
    folder: Path
    cli: Path

    def at(self, *severities: str) -> list[Finding]:
        return [finding for finding in self.findings if finding["severity"] in severities]

    def gpuleak(self, *arguments: str) -> str:
        return subprocess.run([self.cli, *arguments], cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, errors="replace").stdout


Verdict = Callable[[Outcome], str]  # gives the complaint, if there is one


@dataclass
class Check:
    name: str
    command: str  # bash; $WRAP is `gpuleak run ... --`, which writes to ./reports, or empty for the bare run
    verdicts: list[Verdict]
    prepare: str = "true"
    options: list[str] = field(default_factory=list)  # of `gpuleak run`
    results: str = ""  # a pattern for the output that must be the same as without gpuleak
    fail_on: str = "error"


def read_findings(report: Path) -> list[Finding]:
    return list(json.loads(report.read_text())["findings"])


def place(finding: Finding) -> str:
    site = finding.get("site")
    return f"{Path(site['file']).name}:{site['line']}" if site else "no site"


def describe(findings: list[Finding]) -> str:
    return str([f"{f.get('kind', 'holder')} {f['resource']} {f['bytes'] / 2**20:.1f} MiB {f['owner']} {place(f)}"
                for f in findings])


def line_of(source: str, marker: str) -> int:
    return next(n for n, text in enumerate((WORKLOADS / source).read_text().splitlines(), 1) if marker in text)


def no_error(outcome: Outcome) -> str:
    return f"status {outcome.status}, {describe(outcome.at('error'))}" if outcome.status or outcome.at("error") else ""


def no_warning(outcome: Outcome) -> str:
    return f"warned of {describe(outcome.at('warning'))}" if outcome.at("warning") else ""


def ends_with(status: int) -> Verdict:
    return lambda outcome: "" if outcome.status == status else f"status {outcome.status}, not {status}"


def is_brief(outcome: Outcome) -> str:
    lines = len(outcome.text.splitlines())
    return f"{lines} lines" if lines > MOST_LINES_WHEN_CLEAN else ""


def only(severity: str, source: str, marker: str, **wanted: object) -> Verdict:
    """One finding of this severity stands in `source`, at the line that holds `marker`."""
    def verdict(outcome: Outcome) -> str:
        line = line_of(source, marker)
        found = [f for f in outcome.at(severity)
                 if severity == "error" or (f.get("site") or {}).get("file", "").endswith(source)]
        right = len(found) == 1 and found[0]["site"]["line"] == line and wanted.items() <= found[0].items()
        return "" if right else f"wanted {wanted} at line {line}, got {describe(found)}"
    return verdict


def has_note(kind: str) -> Verdict:
    return lambda outcome: "" if any(f["kind"] == kind for f in outcome.at("note")) else f"no note of {kind}"


def mentions(*words: str) -> Verdict:
    return lambda outcome: next((f"the report lacks {word!r}" for word in words if word not in outcome.text), "")


def never_mentions(word: str) -> Verdict:
    """Not even among the notes."""
    return lambda outcome: f"the report has {word!r}" if word in outcome.gpuleak("report", "--notes", "reports") else ""


def prints(pattern: str) -> Verdict:
    return lambda outcome: "" if re.search(pattern, outcome.output) else f"the output lacks {pattern!r}"


def never_prints(pattern: str) -> Verdict:
    return lambda outcome: f"the output has {pattern!r}" if re.search(pattern, outcome.output) else ""
