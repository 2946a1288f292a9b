"""Baselines and generated rules go by call paths, whether a wrapper is recognised (cache) or not (table)."""

import json

import pytest
from sites_support import STORED, Project, errors

OLD = ["old-cache", "old-table"]
USES = pytest.mark.parametrize("use", ["cache", "table"])


@pytest.fixture
def project(bench):
    return Project(bench)


@pytest.fixture(params=["made now", "stored by 0.1.0"])
def baseline(request, project):
    if request.param != "made now":
        return STORED / "callers.json"
    project.accept(project.build("callers.cpp"), *OLD)
    return project.bench.folder / "known.json"


@pytest.mark.parametrize("flags", [[], ["-O2"]])
def test_the_same_run_passes(project, baseline, flags):
    project.edit("callers.cpp", "void* volatile last;", "\n\nvoid* volatile last;")
    assert project.compare(project.build("callers.cpp", *flags), *OLD, baseline=baseline) == (0, 0, 0)


@USES
def test_a_new_caller_fails_although_it_leaks_less(project, baseline, use):
    app = project.build("callers.cpp")
    assert project.compare(app, f"new-{use}", baseline=baseline)[:2] == (23, 1)
    assert project.compare(app, *OLD, f"new-{use}", baseline=baseline)[:2] == (23, 1)
    in_turn = f"{app} old-cache old-table; {app} new-{use}; {app} new-{use}"
    assert project.compare("sh", "-c", in_turn, baseline=baseline)[:2] == (23, 1)


def test_more_processes_of_the_same_kind_pass(project, baseline):
    app = project.build("callers.cpp")
    assert project.compare("sh", "-c", f"{app} old-cache old-table;" * 3, baseline=baseline) == (0, 0, 0)


@pytest.mark.parametrize("word", ["obtain", "not:device_alloc"])
def test_another_guess_neither_weakens_nor_breaks_it(project, baseline, word):
    app = project.build("callers.cpp")
    options = ["--baseline", baseline, "--wrapper", word, "--", app]
    status, report = project.check(*options, *OLD)
    assert (status, report["fixed"]) == (0, [])
    assert project.check(*options, "new-cache")[0] == project.check(*options, "new-table")[0] == 23


@USES
def test_without_lines_the_callers_are_known_by_name(project, use):
    app = project.build("callers.cpp", "-g0")
    project.accept(app, *OLD)
    assert project.compare(app, *OLD) == (0, 0, 0)
    assert project.compare(app, f"new-{use}")[:2] == (23, 1)


def test_an_edit_of_a_calling_line_is_no_new_path(project):
    project.accept(project.build("callers.cpp"), *OLD)
    project.edit("callers.cpp", 'word == "old-table"', 'word == "old-table" || word.empty()')
    assert project.compare(project.build("callers.cpp"), *OLD) == (0, 0, 0)


def test_a_second_call_in_a_known_function_is_a_new_path(project):
    project.accept(project.build("callers.cpp"), *OLD)
    project.edit("callers.cpp", "{ last = obtain(64 << 20); }", "{\n  last = obtain(1);\n  last = obtain(2);\n}")
    assert project.compare(project.build("callers.cpp"), *OLD)[:2] == (23, 1)


def test_the_report_names_the_new_caller(project):
    app = project.build("callers.cpp")
    project.accept(app, *OLD)
    project.check("--baseline", project.bench.folder / "known.json", "--", app, *OLD, "new-table")
    assert "new_table" in project.bench.gpuleak("report", "now.json").stdout.split("allocated by")[0]


def test_a_known_leak_may_become_referenced(project):
    project.accept(project.build("callers.cpp"), "old-cache")
    project.edit("callers.cpp", "  last = nullptr;\n", "")
    assert project.compare(project.build("callers.cpp"), "old-cache") == (0, 0, 0)


@USES
def test_a_generated_rule_hides_only_the_known_callers(project, use):
    app = project.build("callers.cpp")
    rules = project.bench.folder / "rules.supp"
    project.check("--gen-suppressions", rules, "--", app, *OLD)
    assert project.check("--suppressions", rules, "--", app, *OLD)[0] == 0
    status, report = project.check("--suppressions", rules, "--", app, *OLD, f"new-{use}")
    assert (status, [finding["bytes"] for finding in errors(report)]) == (23, [32 << 20])


def test_a_rule_without_its_callers_hides_them_all(project):
    app = project.build("callers.cpp")
    rules = project.bench.folder / "rules.supp"
    project.check("--gen-suppressions", rules, "--", app, "old-table")
    assert " from=old_table,main\n" in rules.read_text()
    rules.write_text(rules.read_text().replace(" from=old_table,main", ""))
    assert project.check("--suppressions", rules, "--", app, "old-table", "new-table")[0] == 0


@pytest.mark.parametrize("then,now", [([], ["--wrapper", "obtain"]), (["--wrapper", "obtain"], []),
                                      (["--wrapper", "not:device_alloc"], [])])
def test_a_generated_rule_outlasts_another_guess(project, then, now):
    app = project.build("callers.cpp")
    rules = project.bench.folder / "rules.supp"
    project.check(*then, "--gen-suppressions", rules, "--", app, *OLD)
    assert project.check(*now, "--suppressions", rules, "--", app, *OLD)[0] == 0
    project.check(*now, "--", app, *OLD, "new-cache", "new-table")
    left = project.bench.gpuleak("report", "--suppressions", rules, "--format", "json", "now.json").stdout
    assert sum(finding["bytes"] for finding in errors(json.loads(left))) == 64 << 20


def test_rules_stored_by_0_1_0_still_hide_what_they_did(project):
    assert project.check("--suppressions", STORED / "callers.supp", "--", project.build("callers.cpp"), *OLD)[0] == 0
