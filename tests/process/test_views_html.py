"""The HTML report as a whole, in headless Chromium: its tone, its size, and text that must stay text."""
# flake8: noqa: F811

import os

import pytest
from html_support import acquired, finding, frame, merged, process, site, timeline
from html_support import browser, page  # noqa: F401
from views_support import CALLS, MIB, line_with, run_holder

HOSTILE = ("</script></title></pre><!--<script>window.planted=1</script>"
           """<img src=x onerror="window.planted=1">&amp;'{{data}}""")


def test_a_recorded_run(bench, page):
    run_holder(bench, lambda step: min(step, 580), RANK=0, WORLD_SIZE=2)
    run_holder(bench, lambda step: 100, RANK=1, WORLD_SIZE=2)
    assert page.open() == 0
    assert page.one("h1").text == bench.report()["verdict"]
    assert page.texts(".finding .kind") == ["growth"]
    assert CALLS["device-memory"] in page.one(".finding .source").text
    place = f"holder.cpp:{line_with(CALLS['device-memory'])}"
    [growing] = [entry for entry in page.texts("#by-site .entry") if "growing" in entry]
    assert place in growing
    assert page.legend("#by-rank") == {"rank 0": "580 MiB", "rank 1": "100 MiB"}
    assert "other processes" in page.one("#by-gpu .caption").text
    assert any(place in title and title.startswith("680 MiB") for title in page.flame())
    page.type("#by-site", "Ranks", "1")
    page.type("#held", "Ranks", "1")
    assert [size for label, size in page.legend("#by-site").items() if place in label] == ["100 MiB"]
    assert any(place in title and title.startswith("100 MiB") for title in page.flame())
    assert len(page.all("canvas")) == 3 and not page.one("#text-report").is_displayed()
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.mark.parametrize("tone, status, parts", [
    ("clean", 0, {}),
    ("clean", 0, {"findings": [finding("f", severity="note")]}),
    ("error", 23, {"findings": [finding("f")]}),
    ("warning", 0, {"findings": [finding("f", severity="warning")]}),
    ("warning", 2, {"complete": False, "problems": [{"cause": "missing-rank", "message": "rank 1 left no report"}]}),
    ("warning", 2, {"processes": []}),
    ("note", 0, {"processes": [process(0, 1, state="running", exit_status=None)]}),
    ("note", 0, {"processes": [process(0, 1, state="terminated", exit_status=None)]}),
])
def test_only_a_whole_clean_run_looks_clean(page, tone, status, parts):
    assert page.open(merged(**parts)) == status
    assert page.one("#banner").get_attribute("class") == tone
    assert bool(page.all(".messages.warning li")) == (status == 2)


def test_thousands_of_ranks_sites_and_findings(page):
    many = 2500
    page.open(merged(
        processes=[process(rank, *[900 if rank == 2345 else 100 + rank % 7] * 60) for rank in range(many)],
        sites=[site(acquired(frame(f"f{i}", i + 1), frame("main")), 1 + i % 9) for i in range(many)],
        findings=[finding(f"f{i}", i + 1) for i in range(many)]))
    assert page.driver.execute_script("return document.querySelectorAll('*').length") < 2000
    legend = page.legend("#by-rank")
    assert (legend["rank 2345"], legend["median"], legend["lowest"]) == ("900 MiB", "103 MiB", "100 MiB")
    page.type("#by-rank", "Ranks", "7-8")
    assert page.legend("#by-rank") == {"rank 7": "100 MiB", "rank 8": "101 MiB"}
    assert len(page.legend("#by-site")) == 8
    page.one(".frame.bundle").click()
    assert sum(title.startswith("9.0 MiB") and "app.cpp" in title for title in page.flame()) == 50
    page.one("#findings .more").click()
    assert len(page.all(".finding")) == 20
    page.type("#findings", "Search", "f2499")
    assert page.texts(".finding .where .line") == ["source of f2499"]
    page.choose("#processes", "Order", "By GPU memory")
    assert page.texts("#processes td")[0] == "2345"


def test_the_page_grows_in_step_with_its_findings(bench, page):
    def size_with(count):
        shared = [frame(f"caller{depth}", depth + 1) for depth in range(5)]
        page.open(merged(findings=[finding(f"f{i}", i + 1, **acquired(frame(f"f{i}", i + 1), *shared))
                                   for i in range(count)]))
        assert page.driver.execute_script("return document.querySelectorAll('*').length") < 500
        return (bench.folder / "report.html").stat().st_size

    empty = size_with(0)
    assert size_with(2000) - empty == pytest.approx(10 * (size_with(200) - empty), rel=0.1)


# Whether nothing cuts the text, in each element that has it: not a box around it, nor the window.
IN_SIGHT = """
const [selector, text] = arguments;
return [...document.querySelectorAll(selector)].filter((element) => element.textContent.includes(text)).map((top) => {
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && !walker.currentNode.data.includes(text));
  const node = walker.currentNode, range = new Range();
  range.setStart(node, node.data.indexOf(text));
  range.setEnd(node, node.data.indexOf(text) + text.length);
  const {left, right, width} = range.getBoundingClientRect();
  for (let box = node.parentElement; box; box = box.parentElement) {
    const edges = box.getBoundingClientRect();
    const clips = getComputedStyle(box).overflowX !== 'visible';
    if (clips && (left < edges.left - 1 || right > edges.right + 1)) return false;
  }
  return width > 0 && right <= innerWidth;
});
"""


@pytest.mark.parametrize("width", [390, 640, 1280])
def test_a_long_place_keeps_its_file_and_line(page, width):
    where = frame("Transformer.forward_through_all_the_layers_with_checkpoints", 214,
                  file="/home/someone/research/" + "language_models/" * 12 + "jobs/model_parallel.py")
    growth = {"kind": "growth", "severity": "warning", "growth": {}, "site": where, **acquired(where)}
    page.resize(width)
    page.open(merged(
        findings=[finding("f", 1, **growth), finding("f", 2, **growth)], sites=[site(acquired(where), 9)],
        peaks=[{"resource": "device-memory", "count": 1, "bytes": MIB, "process": 0,
                "holders": [{"owner": "PyTorch", "site": where, "count": 1, "bytes": MIB}, {"owner": "cuBLAS"}]}]))
    assert page.driver.execute_script(IN_SIGHT, ".holder", "[cuBLAS]") == [True]
    page.press("#held .frame", "ARROW_DOWN")
    for part in (".inside pre", ".finding:not([open]) .where", "#by-site .entry", ".frame", ".readout", ".holder"):
        assert page.driver.execute_script(IN_SIGHT, part, "model_parallel.py:214") == [True], part


def test_a_command_keeps_its_script_in_sight(page):
    page.resize(390)
    page.open(merged(processes=[process(0, 1, command=["/opt/conda/envs/research/bin/python", "/home/me/train.py"])]))
    assert page.driver.execute_script(IN_SIGHT, "#command, #processes td", "train.py") == [True, True]
    assert page.one("#command").get_attribute("title").startswith("/opt/conda/envs/")


def test_the_processes_filters_count_and_reset(page):
    page.open(merged(processes=[process(rank, 1) for rank in range(6)]))
    page.type("#processes", "Search", "node1")
    assert page.tally("#processes") == "2 of 6"
    page.reset("#processes")
    assert (page.tally("#processes"), len(page.all("#processes tbody tr"))) == ("", 6)


def hostile_report(text):
    where = frame(text, file=f"/src/{text}.cpp", source=text, module=text)
    stack = acquired(frame(text, role="library", library=text), where, call=text, owner=text)
    return merged(
        processes=[process(0, 1, 2, host=text, command=[text]) | {"rank": None}], remarks=[text],
        problems=[{"cause": "unreadable", "message": text}], complete=False, sites=[site(stack, 5, end=5)],
        findings=[finding(text, id=text, site=where, owner=text, names=[text], notes=[text], help=text,
                          held_by=text, test_shares=[{"name": text}, {"name": "other", "parameter": text}], **stack)],
        peaks=[{"resource": "device-memory", "count": 1, "bytes": MIB, "process": 0,
                "holders": [{"owner": text, "site": where, "resource": "device-memory", "count": 1, "bytes": MIB}]}],
        gpus=[{"uuid": text, "name": text, "total_bytes": 9 * MIB, "driver_bytes": timeline(3, 4)}])


@pytest.mark.parametrize("text", [HOSTILE, "__proto__", "operator<<<std::map<int, char>>&"])
def test_names_stay_text(page, text):
    page.open(hostile_report(text))
    page.one(".stacks summary").click()
    page.one("#held .check").click()
    page.one(".tests summary").click()
    page.until(lambda: page.all(".tests li"))
    assert page.driver.execute_script("return window.planted") is None
    assert (len(page.all("script")), page.all("img")) == (2, [])
    for part in (".messages.warning", ".messages.note", ".headline", ".inside pre", ".stack", "#by-site .legend",
                 "#by-gpu .caption", ".flame", "#peaks", "#processes", ".clues .held", ".clues .test", ".tests"):
        assert text in page.one(part).get_attribute("textContent"), part


def test_control_characters_are_shown_as_escapes(page):
    page.open(hostile_report("a\x1b[2J\0\u202e\u2028é漢"))
    text = page.one("main").get_attribute("textContent")
    assert r"a\x1b[2J\x00\u202e" in text and "é漢" in text
    assert not set(text) & set("\x1b\0\u202e")


def test_arguments_that_are_not_utf8(bench, page):
    bench.record(bench.compile("int main() { void* p; MUST(cudaMalloc(&p, 16)); }"), os.fsdecode(b"caf\xe9<b>"))
    assert page.open() == 23
    (bench.folder / "report.html").read_text(encoding="utf-8")
    assert "<b>" in page.one("#command").text


def test_without_scripts_it_is_the_text_report(page):
    page.devtools("Emulation.setScriptExecutionDisabled", value=True)
    page.open(hostile_report(HOSTILE))
    assert "1 error" in page.one("h1").text
    assert "error[leak]" in page.one("#text-report").text and HOSTILE in page.one("#text-report").text
    assert page.all("img") == []


@pytest.mark.parametrize("width", [390, 640, 1280])
def test_long_names_do_not_widen_the_page(page, width):
    page.resize(width)
    page.open(hostile_report("std::vector<" * 200))
    page.one(".stacks summary").click()
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= width


CONTRASTS = """
const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((value) => value / 255)
  .map((value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
  .reduce((sum, value, i) => sum + value * [0.2126, 0.7152, 0.0722][i], 0);
const behind = (element) => {
  const colour = getComputedStyle(element).backgroundColor;
  return colour === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : colour;
};
const ratios = [...document.querySelectorAll('body :not(script)')]
  .filter((element) => [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()))
  .map((element) => [getComputedStyle(element).color, behind(element)].map((colour) => luminance(colour) + 0.05))
  .map((pair) => Math.max(...pair) / Math.min(...pair));
return [Math.min(...ratios), luminance(behind(document.body))];
"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_is_readable(page, scheme):
    page.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
    report = hostile_report("name")
    report["findings"] += [finding("f", 2, severity="warning"), finding("g", 3, severity="note", reach="lost")]
    report["findings"][1] |= {"reach": "referenced", "held_by": "cache"}
    page.open(report)
    worst, background = page.driver.execute_script(CONTRASTS)
    assert worst >= 4.5
    assert (background < 0.1) == (scheme == "dark")
