"""The HTML report's list of findings: what it folds, filters, finds and shows at a glance."""
# flake8: noqa: F811

import pytest
from html_support import acquired, finding, frame, merged, process
from html_support import browser, page  # noqa: F401


def shown(page):
    return [text.split()[-1] for text in page.texts(".finding .where .line")]


def test_findings_are_filtered(page):
    page.open(merged(
        processes=[process(rank, 1) for rank in range(3)],
        findings=[finding("load", 1), finding("solve", 2, kind="growth", severity="warning", ranks=[1, 2]),
                  finding("plan", 3, severity="note", owner="cuFFT", ranks=[2])],
        suppressed=[finding("old", 4, suppressed_by="leak:old")]), "--notes")
    assert shown(page) == ["load", "solve", "plan"]
    page.one("#findings .check.suppressed").click()
    page.one("#findings .check.error").click()
    assert shown(page) == ["solve", "plan", "old"]
    page.choose("#findings", "Kind", "leak")
    assert shown(page) == ["plan", "old"]
    page.choose("#findings", "Owner", "cuFFT")
    assert shown(page) == ["plan"]
    page.choose("#findings", "Kind", "All kinds")
    page.choose("#findings", "Owner", "All owners")
    page.type("#findings", "Ranks", "1-2, 9")
    assert shown(page) == ["solve", "plan"]
    page.type("#findings", "Search", "SOLVE app.cpp")
    assert shown(page) == ["solve"]
    page.type("#findings", "Search", "absent")
    assert shown(page) == [] and page.one("#findings .empty").is_displayed()


def test_filters_are_counted_and_reset(page):
    page.open(merged(findings=[finding(f"f{i}", i + 1, kind="leak" if i < 3 else "growth") for i in range(12)]))
    assert page.tally("#findings") == "" and not page.one("#findings .reset").is_displayed()
    page.choose("#findings", "Kind", "leak")
    assert page.tally("#findings") == "3 of 12"
    page.type("#findings", "Search", "f1")
    page.type("#findings", "Ranks", "x")
    page.one("#findings .check.error").click()
    assert page.tally("#findings") == "0 of 12"
    page.reset("#findings")
    assert page.tally("#findings") == "" and len(shown(page)) == 10
    assert page.all("[aria-invalid]") == [] and not page.one("#findings .reset").is_displayed()


NOTES = [finding(f"f{i}", i + 1, severity="note", owner="cuBLAS" if i < 2 else "application") for i in range(12)]


def test_notes_are_summed_up_in_the_text_reports_words(bench, page):
    page.open(merged(findings=NOTES))
    assert (shown(page), page.tally("#findings")) == ([], "0 of 12")
    assert page.one("#findings .empty").text == "No errors or warnings."
    summary = page.texts(".notes p")
    text = bench.gpuleak("report", "report.json").stdout
    assert len(summary) == 2 and all(f"note: {line}" in text and "--notes" not in line for line in summary)
    page.one(".notes .unfold").click()
    assert len(shown(page)) == 10 and not page.one(".notes").is_displayed()
    assert set(page.texts(".finding .badge")) == {"note"}


@pytest.mark.parametrize("options", [["--notes"], ["--fail-on", "live-at-termination"]])
def test_notes_that_the_text_report_lists_are_listed(page, options):
    page.open(merged(findings=[note | {"kind": "live-at-termination"} for note in NOTES[2:]]), *options)
    assert len(shown(page)) == 10 and page.all(".notes") == []


def test_a_search_offers_what_it_found_among_hidden_findings(page):
    page.open(merged(findings=NOTES))
    page.type("#findings", "Search", "f7")
    assert shown(page) == [] and page.one(".elsewhere").text == "Show 1 hidden finding too"
    page.one(".elsewhere").click()
    assert shown(page) == ["f7"] and not page.one(".elsewhere").is_displayed()


def test_a_search_reads_every_frame_of_every_path(page):
    def path(line, inner):
        hidden = frame(inner, role="library", library="cuDNN", file=f"/lib/{inner}_file.cpp", source="")
        callers = [frame(f"caller{depth}", 100 * line + depth) for depth in range(30)]
        return {"severity": "error", "count": 1, **acquired(hidden, frame("load", 1), *callers, frame(f"outer{line}"))}

    paths = [path(line, f"inner{line}") for line in range(1, 7)]
    page.open(merged(findings=[finding("load", 1, paths=paths), finding("other", 2)]))
    assert not any(word in page.one(".inside pre").text for word in ("inner6", "outer6"))
    for query, match in (("inner6_file", "inner6"), ("OUTER6 inner5", "outer6")):
        page.type("#findings", "Search", query)
        assert shown(page) == ["load"] and page.one(".match").text.endswith(f"in {match}")
    page.type("#findings", "Search", "inner6 absent")
    assert shown(page) == []


def test_a_closed_finding_shows_its_reach_holder_and_tests(page):
    tests = [{"name": f"Solver.Case{i}", "parameter": f"size={i}", "count": 1, "bytes": 64} for i in range(5)]
    page.open(merged(findings=[
        finding("first", 1, kind="double-release"),
        finding("lost", 2, reach="lost", test_shares=tests),
        finding("held", 3, reach="referenced", held_by="kept (a list of 40) in train.py"),
        finding("unsure", 4, reach="unknown", reach_doubt="the heap could not be walked")]))
    clues = dict(zip(shown(page), ([one.text for one in card.find_elements("css selector", ".clues > *")]
                                   for card in page.all(".finding"))))
    assert clues == {"first": [], "lost": ["lost: nothing refers to it", "in test Solver.Case0 and 4 more"],
                     "held": ["held by kept (a list of 40) in train.py"], "unsure": []}
    page.type("#findings", "Search", "unsure")
    assert "the heap could not be walked" in page.one(".footer").text
    page.type("#findings", "Search", "case4")
    page.one(".tests summary").click()
    page.until(lambda: page.texts(".tests li")[-1:] == ["Solver.Case4 (size=4): 64 B of device memory"])
