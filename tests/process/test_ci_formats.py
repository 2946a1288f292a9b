"""SARIF, JUnit, GitLab code quality, GitHub annotations and Markdown, read as their consumers read them."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote, unquote_to_bytes
from xml.etree import ElementTree

import pytest

FORMATS = ("sarif", "junit", "gitlab", "github", "markdown")
SOURCE = """#include "case.h"
__attribute__((noinline)) void* make() {
  void* buffer;
  MUST(cudaMalloc(&buffer, MiB));
  return buffer;
}
int main() {
  make();
  void* twice = make();
  cudaFree(twice);
  cudaFree(twice);
}
"""
HOSTILE = "a\"'<script>&]]>\n::error::x,y=%0A ##[error] \x1b[31m|`*_[l](u){0}\\ \u202e\uffff ```\r"


def write_all(bench, *arguments, cwd=None, **variables):
    """One command for all formats; gives its status and their texts, which must be UTF-8."""
    outputs = [word for name in FORMATS for word in ("--format", name, "-o", bench.folder / f"out.{name}")]
    done = bench.execute([bench.cli, arguments[0], *outputs, *arguments[1:]], bench.environment(**variables),
                         cwd=cwd or bench.folder)
    assert "\x1b" not in done.stdout + done.stderr
    return done.returncode, {name: (bench.folder / f"out.{name}").read_bytes().decode() for name in FORMATS}


def annotations(text):
    """(level, properties, message) for each line, as the Actions runner splits them."""
    parsed = []
    for line in re.split(r"[\r\n]", text.removesuffix("\n")) if text else []:
        level, properties, message = re.fullmatch(r"::(error|warning|notice) (.*?)::(.*)", line).groups()
        pairs = (pair.split("=", 1) for pair in properties.split(","))
        parsed.append((level, {key: unquote(value) for key, value in pairs}, unquote(message)))
    return parsed


def sarif_run(texts):
    [run] = json.loads(texts["sarif"])["runs"]
    return run


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def outcomes(texts):
    cases = ElementTree.fromstring(texts["junit"]).iter("testcase")
    return [case[0].tag.replace("system-out", "passed") for case in cases]


def saved_report(bench, findings, **fields):
    process = {"host": "n1", "pid": 1, "command": ["./app"], "state": "exited"}
    report = {"schema_version": 1, "complete": True, "processes": [process], "findings": findings} | fields
    (bench.folder / "saved.json").write_text(json.dumps(report))
    return "saved.json"


def leak(bench, number, function="f()", file="a.cpp", depth=1, **fields):
    frames = [{"function": function, "file": f"{bench.folder}/{file}", "line": 1 + number + level, "source": function}
              for level in range(depth)]
    return {"id": f"{number:08x}", "kind": "leak", "severity": "error", "resource": "device-memory", "count": 1,
            "bytes": 1024, "site": frames[0], "stacks": {"acquired": frames}, "shares": [{"process": 0, "count": 1}],
            "calls": {"acquired": {"name": "cudaMalloc", "site": 0}}} | fields


@pytest.fixture
def checkout(bench):
    """A repository with the program built from src/, to be run from build/."""
    top = bench.folder / "repo"
    for folder in ("src", "build", ".git"):
        (top / folder).mkdir(parents=True)
    (top / "src/main.cpp").write_text(SOURCE)
    bench.compile(top / "src/main.cpp", "repo/build/app")
    return top


def test_every_format_puts_findings_at_repository_relative_lines(bench, checkout):
    status, texts = write_all(bench, "run", "--", "./app", "--case=7", cwd=checkout / "build")
    assert status == 23
    expected = [("double-release", "src/main.cpp", 11), ("leak", "src/main.cpp", 8)]

    run = sarif_run(texts)
    assert [(result["ruleId"], *place(result["locations"][0])) for result in run["results"]] == expected
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"] and list(result["partialFingerprints"]) == ["gpuleakId/v1"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        assert "./app --case=7" in result["message"]["text"]
    flow = run["results"][0]["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [place(step["location"])[1] for step in flow] == [9, 10, 11]

    issues = json.loads(texts["gitlab"])
    assert [(issue["check_name"].removeprefix("gpuleak/"), issue["location"]["path"],
             issue["location"]["lines"]["begin"]) for issue in issues] == expected
    assert [issue["severity"] for issue in issues] == ["critical", "major"]
    assert len({issue["fingerprint"] for issue in issues}) == 2

    assert [(level, where["file"], int(where["line"])) for level, where, _ in annotations(texts["github"])] == [
        ("error", file, line) for _, file, line in expected]
    assert outcomes(texts) == ["passed", "failure", "failure"]
    assert 'file="src/main.cpp"' in texts["junit"] and "src/main.cpp:11" in texts["markdown"]


def test_the_source_root_can_be_given_or_come_from_the_job(bench, checkout):
    def path(*options, **variables):
        texts = write_all(bench, "run", *options, "--", "./app", cwd=checkout / "build", **variables)[1]
        return json.loads(texts["gitlab"])[0]["location"]["path"]

    assert path("--source-root", "../src") == "main.cpp"
    (checkout / ".git").rmdir()
    (bench.folder / "link").symlink_to(checkout)
    assert path(CI_PROJECT_DIR=bench.folder / "link") == "src/main.cpp"


def test_a_site_outside_the_checkout_is_shown_at_its_caller(bench):
    finding = leak(bench, 1, depth=2)
    finding["site"]["file"] = "/opt/dependency/pool.h"
    run = sarif_run(write_all(bench, "report", saved_report(bench, [finding]))[1])
    assert place(run["results"][0]["locations"][0]) == ("a.cpp", 3)


def test_known_findings_are_not_raised_again(bench):
    shutil.copy(bench.folder / saved_report(bench, [leak(bench, 1), leak(bench, 2)]), bench.folder / "old.json")
    now = saved_report(bench, [leak(bench, 2), leak(bench, 3)])
    _, texts = write_all(bench, "report", "--baseline", "old.json", now)
    assert [result["baselineState"] for result in sarif_run(texts)["results"]] == ["new"]
    assert len(json.loads(texts["gitlab"])) == len(annotations(texts["github"])) == 1
    assert outcomes(texts) == ["passed", "failure", "passed", "skipped"]
    assert "Fixed since the baseline: 1" in texts["markdown"]


def test_a_clean_run_is_clean_in_every_format(bench):
    status, texts = write_all(bench, "report", saved_report(bench, [leak(bench, 1, severity="note")]))
    assert (status, json.loads(texts["gitlab"]), texts["github"], outcomes(texts)) == (0, [], "", ["passed"])
    assert sarif_run(texts)["results"] == [] and sarif_run(texts)["invocations"][0]["executionSuccessful"]


def test_missing_evidence_is_clean_in_no_format(bench):
    status, texts = write_all(bench, "run", "--", "true")
    assert status == 2 and all("no process used CUDA" in text for text in texts.values())
    assert not sarif_run(texts)["invocations"][0]["executionSuccessful"]
    assert outcomes(texts) == ["error"]


def test_a_killed_run_is_clean_in_no_format(bench):
    killed = [{"command": ["./app"], "state": "terminated", "signal": 9}]
    _, texts = write_all(bench, "report", saved_report(bench, [], processes=killed))
    assert all("killed" in text for text in texts.values()) and outcomes(texts) == ["skipped"]


def test_hostile_text_stays_text(bench):
    finding = leak(bench, 1, HOSTILE, HOSTILE + ".cpp", notes=[HOSTILE], help=HOSTILE, names=[HOSTILE])
    saved = saved_report(bench, [finding], remarks=[HOSTILE], processes=[{"command": [HOSTILE], "state": "exited"}])
    status, texts = write_all(bench, "report", saved)
    assert status == 23 and not any(character in text for text in texts.values() for character in "\x1b\r\u202e")

    [result] = sarif_run(texts)["results"]
    uri = place(result["locations"][0])[0]
    assert re.fullmatch(r"[\w%.~/-]+", uri, re.ASCII) and unquote(uri) == HOSTILE + ".cpp"
    assert r"\[l\](u){{0}}" in result["message"]["text"]
    assert json.loads(texts["gitlab"])[0]["location"]["path"] == HOSTILE + ".cpp"
    [(_, where, message)] = annotations(texts["github"])
    assert sorted(where) == ["file", "line", "title"] and "::error::x,y=%0A" in where["file"] and "%0A" in message
    [failure] = ElementTree.fromstring(texts["junit"]).iter("failure")
    assert "<script>&]]>" in failure.text and len(failure) == 0


@pytest.mark.skipif(not shutil.which("cmark-gfm"), reason="needs cmark-gfm, GitHub's Markdown parser")
def test_hostile_text_makes_no_markup(bench):
    def tags(text):
        finding = leak(bench, 1, text, text + ".cpp", notes=[text], help=text)
        summary = write_all(bench, "report", saved_report(bench, [finding], remarks=[text]))[1]["markdown"]
        page = subprocess.run(["cmark-gfm", "--unsafe", "-e", "table", "-e", "strikethrough"], input=summary, text=True,
                              capture_output=True, check=True).stdout
        return re.findall(r"<[^>]*>", page)

    assert tags(HOSTILE + " ~~a~~ **b** ![c](d) <!--") == tags("plain")


def test_bytes_that_are_not_utf8_in_a_path_and_a_command(bench):
    source = bench.folder / os.fsdecode(b"caf\xe9.cpp")
    source.write_text(SOURCE)
    status, texts = write_all(bench, "run", "--", bench.compile(source), os.fsdecode(b"\xff\x1b[2J"))
    assert status == 23 and outcomes(texts).count("failure") == len(json.loads(texts["gitlab"])) == 2
    assert unquote_to_bytes(place(sarif_run(texts)["results"][0]["locations"][0])[0]) == b"caf\xe9.cpp"


def test_a_huge_report_keeps_within_each_consumers_limits(bench):
    findings = [leak(bench, number, f"f{'x' * 200}()", depth=30 if number < 450 else 1) for number in range(5200)]
    _, texts = write_all(bench, "report", saved_report(bench, findings))
    run = sarif_run(texts)
    assert len(run["results"]) == 5000 and "codeFlows" in run["results"][0]
    assert "200 more findings" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    assert len(texts["sarif"]) < 10e6 and len(texts["junit"]) < 30e6 and len(texts["markdown"]) < 1 << 20
    names = [case.get("name") for case in ElementTree.fromstring(texts["junit"]).iter("testcase")]
    assert len(names) == len(set(names)) == 5201


def test_junit_is_read_by_a_junit_library(bench):
    junitparser = pytest.importorskip("junitparser")
    saved = saved_report(bench, [leak(bench, 1), leak(bench, 2, severity="warning")])
    for fail_on, failures in (("error", 1), ("warning", 2), ("never", 1)):
        write_all(bench, "report", "--fail-on", fail_on, saved)
        [suite] = junitparser.JUnitXml.fromfile(str(bench.folder / "out.junit"))
        assert (suite.tests, suite.failures) == (3, failures)
        assert sum(isinstance(result, junitparser.Failure) for case in suite for result in case.result) == failures
