"""Drives the HTML report in headless Chromium, and makes up reports for it."""

import json
import os
import shutil

import pytest
from views_support import MIB, need

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,1000"]
START = 1_700_000_000_000 // 1024 * 1024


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

    def press(self, selector, *keys):
        """A key is a character, or its name in Selenium. They go to the element, and then follow the focus."""
        webdriver = need("selenium.webdriver")
        if selector:
            self.driver.execute_script("arguments[0].focus()", self.one(selector))
        webdriver.ActionChains(self.driver).send_keys(*(getattr(webdriver.Keys, key, key) for key in keys)).perform()

    def point(self, selector, *shares, means="mouse"):
        """Presses at the first share of the element's width, and lets go at the last."""
        script = """arguments[0].scrollIntoView({block: 'center'});
                    return arguments[0].getBoundingClientRect().toJSON()"""
        box = self.driver.execute_script(script, self.one(selector))
        spots = [{"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2} for share in shares]
        if means == "finger":
            for kind, points in [("Start", spots[:1]), *(("Move", [spot]) for spot in spots[1:]), ("End", [])]:
                self.devtools("Input.dispatchTouchEvent", type=f"touch{kind}", touchPoints=points)
        else:
            for kind, spot in [("Pressed", spots[0]), *(("Moved", spot) for spot in spots), ("Released", spots[-1])]:
                self.devtools("Input.dispatchMouseEvent", type=f"mouse{kind}", button="left", clickCount=1, **spot)

    def until(self, condition):
        need("selenium.webdriver.support.wait").WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def resize(self, width):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)

    def tally(self, within):
        return self.one(f"{within} .count").text

    def reset(self, within):
        self.one(f"{within} .tally .reset").click()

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
    opened.devtools("Emulation.setTouchEmulationEnabled", enabled=False)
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
