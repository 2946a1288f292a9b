"""The HTML report's charts and flame graph, by mouse, keyboard and touch."""
# flake8: noqa: F811

import pytest
from html_support import acquired, frame, merged, process, site, timeline
from html_support import browser, page  # noqa: F401
from views_support import MIB, need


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
    assert list(page.legend("#by-site").values()) == ["60 MiB", "4.0 MiB"]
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


def rising():
    """Two ranks, of which the first holds one MiB more at each of 40 points."""
    return merged(processes=[process(0, *range(1, 41)), process(1, *[5] * 40)],
                  sites=[site(acquired(frame("f")), 1), site(acquired(frame("g", 2)), 1, resource="pinned-memory")])


def picture(page, chart):
    return page.driver.execute_script("return arguments[0].toDataURL()", page.one(f"{chart} canvas"))


def test_a_chart_keeps_the_zoom_when_its_ranks_or_resource_change(page):
    page.open(rising())
    whole = picture(page, "#by-rank")
    page.point("#by-site .u-over", 0.01, 0.5)
    zoomed = picture(page, "#by-rank")
    assert zoomed != whole and page.legend("#by-rank")["rank 0"] == "20 MiB"
    page.type("#by-rank", "Ranks", "0")
    page.reset("#by-rank")
    page.choose("#by-site", "Resource", "Pinned memory")
    assert picture(page, "#by-rank") == zoomed
    assert page.texts(".chart .moment") == ["highest from 0 s to 20.5 s"] * 2
    need("selenium.webdriver").ActionChains(page.driver).double_click(page.one("#by-rank .u-over")).perform()
    assert picture(page, "#by-rank") == whole


def test_charts_by_keyboard(page):
    page.open(rising())
    page.press("#by-rank .ranks", "TAB", "ARROW_RIGHT", "ARROW_RIGHT", "ARROW_RIGHT")
    assert (page.texts(".chart .moment"), page.legend("#by-rank")["rank 0"]) == (["at 2.05 s"] * 2, "2.0 MiB")
    assert page.one("#over-time .hint").text.startswith("Arrows")
    page.press(None, "+", "+", "TAB")
    assert page.texts("#by-site .moment") == ["highest from 0 s to 10.2 s"]
    page.press("#by-rank .plot", "END", "TAB")
    assert page.texts("#by-site .moment") == ["highest from 30.7 s to 41 s"]
    page.press("#by-rank .plot", "-", "TAB")
    assert page.texts("#by-site .moment") == ["highest from 20.5 s to 41 s"]
    page.press("#by-rank .plot", "ESCAPE")
    assert page.texts("#by-site .moment") == ["highest sample"]


@pytest.fixture
def phone(page):
    page.resize(390)
    page.devtools("Emulation.setTouchEmulationEnabled", enabled=True)
    return page


def test_charts_by_touch(phone):
    def reads(moment):
        phone.until(lambda: phone.texts(".chart .moment") == [moment] * 2)

    phone.open(rising())
    assert phone.one("#over-time .hint").text.startswith("Tap")
    phone.point("#by-site .u-over", 0.5, means="finger")
    reads("at 20.5 s")
    phone.point("#by-rank .u-over", 0.25, means="finger")
    reads("at 10.2 s")
    phone.point("#by-rank .u-over", 0.25, 0.5, 0.75, means="finger")
    reads("highest from 10.2 s to 30.7 s")
    phone.one("#by-rank .when > .reset").click()
    reads("highest sample")


def two_branches():
    main = frame("main", 9)
    return merged(sites=[site(acquired(frame("load", 1), main), 60), site(acquired(frame("halo", 2), main), 40)])


def test_the_flame_graph_by_keyboard(page):
    page.open(two_branches())
    page.press("#held .check input", "TAB", "TAB", "ARROW_DOWN", "ARROW_DOWN", "ARROW_RIGHT")
    assert page.texts(".readout > *") == ["40 MiB (40.0%)", "/src/app.cpp:2 in halo", "source of halo"]
    page.press(None, "ENTER", "ARROW_UP")
    assert not any("load" in title for title in page.flame()) and "in main" in page.one(".readout").text
    page.press(None, "ESCAPE")
    assert any("load" in title for title in page.flame())
    page.press(None, "TAB")
    assert page.all(".frame:focus") == []


def test_the_flame_graph_by_touch(phone):
    phone.open(two_branches())
    assert phone.one(".frame").size["height"] >= 32
    phone.point('.frame[title*="halo"]', 0.5, means="finger")
    phone.until(lambda: not any("load" in title for title in phone.flame()))
    assert "source of halo" in phone.one(".readout").text


def swatches(page, chart):
    """The colour of each, and whether it is dashed."""
    script = """return [...document.querySelectorAll(arguments[0])].map((swatch) => getComputedStyle(swatch))
                  .map((style) => [style.color, style.backgroundImage !== 'none'])"""
    return dict(zip(page.legend(chart), page.driver.execute_script(script, f"{chart} .swatch")))


def test_a_rank_keeps_its_colour_and_differs_from_one_that_shares_it(page):
    page.open(merged(processes=[process(rank, 900 if rank == 9 else 1) for rank in range(64)],
                     sites=[site(acquired(frame("f")), 1)]))
    colour, _ = swatches(page, "#by-rank")["rank 9"]
    page.type("#by-rank", "Ranks", "9")
    assert (swatches(page, "#by-rank"), page.tally("#by-rank")) == ({"rank 9": [colour, False]}, "1 of 64")
    page.type("#by-rank", "Ranks", "2-3, 9")
    lines = swatches(page, "#by-rank")
    assert lines["rank 9"] == [colour, True] and lines["rank 2"] == [colour, False] and lines["rank 3"][0] != colour


def shared(function, line, **mebibytes_by_rank):
    shares = [{"rank": int(name[1:]), "at_peak": {"count": 1, "bytes": size * MIB},
               "bytes_over_time": timeline(size, size, 0)} for name, size in mebibytes_by_rank.items()]
    return site(acquired(frame(function, line)), sum(mebibytes_by_rank.values())) | {"by_rank": shares}


@pytest.mark.parametrize("known", [True, False])
def test_the_chart_by_site_and_the_flame_graph_are_filtered_by_rank(page, known):
    sites = [shared("mesh", 1, r0=50, r1=10, r2=10), shared("halo", 2, r1=15, r2=15), shared("log", 3, r0=1)]
    if not known:
        del sites[2]["by_rank"]
    page.open(merged(processes=[process(rank, 1, 1, 1) for rank in range(3)], sites=sites))
    colours = swatches(page, "#by-site")
    for part in ("#by-site", "#held"):
        page.type(part, "Ranks", "1-2")
        assert page.tally(part) == "2 of 3"
        assert ("by rank: 1." in page.one(f"{part} p.caption").text) != known
    assert page.legend("#by-site") == {"/src/app.cpp:2 in halo": "30 MiB", "/src/app.cpp:1 in mesh": "20 MiB"}
    assert all(colours[label] == colour for label, colour in swatches(page, "#by-site").items())
    assert page.flame()[:2] == ["50 MiB (100.0%)  Device memory", "30 MiB (60.0%)  halo  /src/app.cpp:2"]
    page.reset("#held")
    assert page.flame()[0].startswith("101 MiB") and "by rank" not in page.one("#held p.caption").text


def test_a_report_with_no_shares_offers_no_filter_for_them(page):
    page.open(rising())
    assert [page.one(f"{part} .ranks").is_displayed() for part in ("#by-rank", "#by-site", "#held")] == [
        True, False, False]


def test_the_legend_has_folders_only_where_files_share_a_name(page):
    files = ["/a/model.py", "/b/model.py", "/a/train.py"]
    page.open(merged(sites=[site(acquired(frame("f", file=file)), 9 - i) for i, file in enumerate(files)]))
    assert [folder.is_displayed() for folder in page.all("#by-site .folder")] == [True, True, False]
