"""Prometheus's text form, and the host's resident memory."""

import json
import re
import shutil

import pytest
from views_support import MIB, clock, line_with, live_holder, of_kind


def metrics_of(bench, source):
    """Each series' value, once promtool has accepted the text."""
    if not shutil.which("promtool"):
        pytest.skip("needs promtool")
    done = bench.gpuleak("report", "-o", "metrics.prom", source)
    text = (bench.folder / "metrics.prom").read_text()
    checked = bench.execute(["promtool", "check", "metrics"], bench.environment(), input=text)
    assert (checked.returncode, checked.stderr) == (0, ""), done.stderr
    series = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    assert len(series) == len(dict(series))
    return {name: float(value) for name, value in series}


def only(metrics, pattern):
    [value] = [value for name, value in metrics.items() if re.match(f"gpuleak_{pattern}", name)]
    return value


def test_a_running_servers_metrics_are_those_of_its_report(bench):
    with live_holder(bench) as server:
        server.follow(lambda step: step)
        metrics, report = metrics_of(bench, bench.reports), bench.report()
    [growth] = of_kind(report, "growth")
    place = f'.*holder.cpp:{line_with("cudaMalloc(")}"'
    assert only(metrics, f"finding_bytes{place}") == growth["bytes"] == only(metrics, f"site_bytes{place}")
    assert only(metrics, "growth_bytes_per_second") == pytest.approx(growth["growth"]["bytes_per_second"])
    assert only(metrics, 'process_memory_bytes.*"gpu"') == pytest.approx(growth["bytes"], abs=MIB)
    assert only(metrics, 'process_memory_bytes.*"resident"') > MIB
    assert [only(metrics, name) for name in ("evidence_complete", "process_running", 'findings.*"warning"',
                                             'findings.*"error"')] == [1, 1, 1, 0]


def test_a_users_text_stays_a_label_and_missing_evidence_shows(bench):
    bench.record(bench.compile("int main() { void* lost; cudaMalloc(&lost, 64); }"))
    report = bench.report()
    report["processes"][0]["host"] = report["findings"][0]["site"]["file"] = 'a"} 1\nplanted{b="\\'
    (bench.folder / "report.json").write_text(json.dumps(report))
    assert all(name.startswith("gpuleak_") for name in metrics_of(bench, "report.json"))

    (bench.reports / "broken.json").write_text("{")
    assert only(metrics_of(bench, bench.reports), "evidence_complete") == 0


@pytest.mark.parametrize("mebibytes", [0, 128])
def test_the_timeline_follows_the_hosts_memory(bench, mebibytes):
    app = bench.compile("""#include <vector>
        extern "C" void skip_seconds(int);
        int main(int, char** words) {
          std::vector<std::vector<char>> kept;
          for (int step = 0; step < 16; ++step) {
            void* scratch;
            MUST(cudaMalloc(&scratch, 64));
            MUST(cudaFree(scratch));
            if (step == 3) kept.emplace_back(atoi(words[1]) * MiB, 1);
            skip_seconds(60);
          }
        }""", flags=[clock(bench)])
    bench.record(app, mebibytes)
    values = [value for value in bench.report()["processes"][0]["resident_bytes"]["values"] if value]
    assert max(values) - values[0] == pytest.approx(mebibytes * MIB, abs=16 * MIB)
