"""The HTML report, in headless Chromium."""

import json
import os
import shutil

import pytest
from views_support import CALLS, MIB, line_with, need, run_holder

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,1000"]
START = 1_700_000_000_000 // 1024 * 1024
HOSTILE = ("</script></title></pre><!--<script>window.planted=1</script>"
           """<img src=x onerror="window.planted=1">&amp;'{{data}}""")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = need("selenium", "chromium", "chromedriver") and need("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    service = need("selenium.webdriver.chrome.service").Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


class Page:
    def __init__(self, bench, driver):
        self.bench = bench
        self.driver = driver

    def open(self, report=None, *options):
        """`report` is a merged report, or None for what the preload recorded."""
        source = self.bench.reports
        if report is not None:
            source = self.bench.folder / "report.json"
            source.write_text(json.dumps(report))
        done = self.bench.gpuleak("report", "--format", "html", "-o", "report.html", *options, source)
        assert (self.bench.folder / "report.html").exists(), done.stderr
        self.driver.get((self.bench.folder / "report.html").as_uri())
        return done.returncode

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(element => element.textContent)"
        return self.driver.execute_script(script, selector)

    def labelled(self, within, label):
        return self.one(f'{within} [aria-label^="{label}"]')

    def choose(self, within, label, text):
        [option] = [one for one in self.labelled(within, label).find_elements("tag name", "option") if one.text == text]
        option.click()

    def type(self, within, label, text):
        select_all, backspace = "\ue009a\ue000", "\ue003"
        self.labelled(within, label).send_keys(select_all, backspace, text)

    def legend(self, chart):
        return dict(zip(self.texts(f"{chart} .entry .label"), self.texts(f"{chart} .entry .value")))

    def flame(self):
        return [box.get_attribute("title") for box in self.all("#held .frame")]

    def devtools(self, command, **parameters):
        self.driver.execute_cdp_cmd(command, parameters)


@pytest.fixture
def page(bench, browser):
    opened = Page(bench, browser)
    yield opened
    opened.devtools("Emulation.setScriptExecutionDisabled", value=False)
    opened.devtools("Emulation.setEmulatedMedia", features=[])
    opened.devtools("Emulation.clearDeviceMetricsOverride")
    assert browser.get_log("browser") == []  # no exception, and nothing that the page's own policy had to block


def timeline(*mebibytes):
    return {"start": START + 1024, "interval": 1024, "values": [value * MIB for value in mebibytes]}


def frame(function, line=1, **more):
    return {"function": function, "file": "/src/app.cpp", "line": line, "role": "application",
            "source": f"source of {function}", **more}


def acquired(*frames, call="cudaMalloc", owner="application"):
    site = next(i for i, one in enumerate(frames) if one["role"] == "application")
    return {"calls": {"acquired": {"name": call, "owner": owner, "site": site}}, "stacks": {"acquired": frames}}


def process(rank, *mebibytes, **more):
    return {"host": f"node{rank // 4}", "pid": 100 + rank, "rank": rank, "command": ["./app"], "state": "exited",
            "exit_status": 0, "start": START, "seconds": 4, "gpu_bytes": timeline(*mebibytes), **more}


def site(stack, peak, end=0, resource="device-memory"):
    return {"resource": resource, "at_peak": {"count": 1, "bytes": peak * MIB},
            "at_end": {"count": int(end > 0), "bytes": end * MIB}, "bytes_over_time": timeline(peak, peak, end),
            **stack}


def finding(function, line=1, **more):
    return {"id": f"{line:08x}", "kind": "leak", "severity": "error", "resource": "device-memory", "count": 1,
            "bytes": MIB, "owner": "application", "site": frame(function, line), "ranks": [0],
            "shares": [{"process": 0, "count": 1, "bytes": MIB}], **acquired(frame(function, line)), **more}


def merged(**parts):
    return {"format": "gpuleak-report", "schema_version": 1, "complete": True, "findings": [],
            "processes": [process(0, 1, 2, 3)], **parts}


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
    assert len(page.all("canvas")) == 3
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


def test_findings_are_filtered(page):
    page.open(merged(
        processes=[process(rank, 1) for rank in range(3)],
        findings=[finding("load", 1), finding("solve", 2, kind="growth", severity="warning", ranks=[1, 2]),
                  finding("plan", 3, severity="note", owner="cuFFT", ranks=[2])],
        suppressed=[finding("old", 4, suppressed_by="leak:old")]))

    def shown():
        return [text.split()[-1] for text in page.texts(".finding .where .line")]

    assert shown() == ["load", "solve", "plan"]
    page.one("#findings .check.suppressed").click()
    page.one("#findings .check.error").click()
    assert shown() == ["solve", "plan", "old"]
    page.choose("#findings", "Kind", "leak")
    assert shown() == ["plan", "old"]
    page.choose("#findings", "Owner", "cuFFT")
    assert shown() == ["plan"]
    page.choose("#findings", "Kind", "All kinds")
    page.choose("#findings", "Owner", "All owners")
    page.type("#findings", "Ranks", "1-2, 9")
    assert shown() == ["solve", "plan"]
    page.type("#findings", "Search", "SOLVE app.cpp")
    assert shown() == ["solve"]
    page.type("#findings", "Search", "absent")
    assert shown() == [] and page.one("#findings .empty").is_displayed()


def test_the_flame_graph_adds_up_at_the_peak_and_at_the_end(page):
    main, solver = frame("main", 9), frame("solve", 5)
    inside = [frame(name, role="library", library="cuFFT") for name in ("inner", "cufftPlan1d")]
    page.open(merged(sites=[site(acquired(frame("load", 1), main), 60),
                            site(acquired(frame("halo", 2), solver, main), 30, end=10),
                            site(acquired(*inside, solver, main, owner="cuFFT"), 10)]))

    def amounts():
        return {title.split("  ")[1]: title.split("  ")[0] for title in page.flame() if "cudaMalloc" not in title}

    assert amounts() == {"Device memory": "100 MiB (100.0%)", "main": "100 MiB (100.0%)", "load": "60 MiB (60.0%)",
                         "solve": "40 MiB (40.0%)", "halo": "30 MiB (30.0%)", "cuFFT": "10 MiB (10.0%)"}
    width = page.one(".flame").size["width"]
    assert page.one('.frame[title*="halo"]').size["width"] == pytest.approx(0.3 * width, abs=2)
    page.one('.frame[title*="solve"]').click()
    assert "load" not in amounts()
    assert page.one('.frame[title*="halo"]').size["width"] == pytest.approx(0.75 * width, abs=2)
    page.one("#held .check").click()
    assert {"inner", "cufftPlan1d", "load"} <= set(amounts())
    page.choose("#held", "Moment", "At the end")
    assert amounts() == dict.fromkeys(["Device memory", "main", "solve", "halo"], "10 MiB (100.0%)")


def test_tensors_are_not_added_to_the_memory_that_they_lie_in(page):
    page.open(merged(sites=[site(acquired(frame("pool", 1)), 60),
                            site(acquired(frame("keep", 2)), 50, resource="tensor"),
                            site(acquired(frame("managed", 3)), 4, resource="managed-memory")]))
    assert page.flame()[0] == "64 MiB (100.0%)  All GPU memory"
    assert list(page.legend("#by-site").values()) == ["4.0 MiB", "60 MiB"]
    page.choose("#by-site", "Resource", "Tensor")
    assert page.legend("#by-site") == {"/src/app.cpp:2 in keep": "50 MiB"}


def test_the_hosts_memory_is_drawn_beside_the_gpus(page):
    page.open(merged(processes=[process(0, 10, 20, resident_bytes=timeline(300, 400))],
                     sites=[site(acquired(frame("f")), 1)]))
    assert page.legend("#by-rank") == {"GPU": "20 MiB", "host, resident": "400 MiB"}
    page.choose("#by-rank", "Memory", "Host memory, resident")
    assert page.legend("#by-rank") == {"rank 0": "400 MiB"}


def test_the_legend_follows_the_pointer(page):
    page.open(merged(processes=[process(0, 10, 20, 30, 5)], sites=[site(acquired(frame("f")), 1)]))
    assert page.legend("#by-rank") == {"rank 0": "30 MiB"}
    need("selenium.webdriver").ActionChains(page.driver).move_to_element(page.one("#by-rank .u-over")).perform()
    assert (page.texts("#by-rank .moment"), page.legend("#by-rank")) == (["at 2.05 s"], {"rank 0": "20 MiB"})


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


def hostile_report(text):
    where = frame(text, file=f"/src/{text}.cpp", source=text, module=text)
    stack = acquired(frame(text, role="library", library=text), where, call=text, owner=text)
    return merged(
        processes=[process(0, 1, 2, host=text, command=[text]) | {"rank": None}], remarks=[text],
        problems=[{"cause": "unreadable", "message": text}], complete=False, sites=[site(stack, 5, end=5)],
        findings=[finding(text, id=text, site=where, owner=text, names=[text], notes=[text], help=text, **stack)],
        peaks=[{"resource": "device-memory", "count": 1, "bytes": MIB, "process": 0,
                "holders": [{"owner": text, "site": where, "resource": "device-memory", "count": 1, "bytes": MIB}]}],
        gpus=[{"uuid": text, "name": text, "total_bytes": 9 * MIB, "driver_bytes": timeline(3, 4)}])


@pytest.mark.parametrize("text", [HOSTILE, "__proto__", "operator<<<std::map<int, char>>&"])
def test_names_stay_text(page, text):
    page.open(hostile_report(text))
    page.one(".stacks summary").click()
    page.one("#held .check").click()
    assert page.driver.execute_script("return window.planted") is None
    assert (len(page.all("script")), page.all("img")) == (2, [])
    for part in (".messages.warning", ".messages.note", ".headline", ".inside pre", ".stack", "#by-site .legend",
                 "#by-gpu .caption", ".flame", "#peaks", "#processes"):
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


@pytest.mark.parametrize("width", [400, 1280])
def test_long_names_do_not_widen_the_page(page, width):
    page.devtools("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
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
    report["findings"] += [finding("f", 2, severity="warning"), finding("g", 3, severity="note")]
    page.open(report)
    worst, background = page.driver.execute_script(CONTRASTS)
    assert worst >= 4.5
    assert (background < 0.1) == (scheme == "dark")
