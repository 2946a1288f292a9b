"""Baselines and `gpuleak diff`, from real runs on the simulator."""

import json
import shutil
import subprocess

import pytest

# The arguments: how many MiB the first and the second line leak. With 0, that line frees its memory.
SOURCE = """
void setup(int first, int second) {
  void *halo, *grid;
  MUST(cudaMalloc(&halo, first * MiB + 256));
  MUST(cudaMalloc(&grid, second * MiB + 256));
  if (!first) MUST(cudaFree(halo));
  if (!second) MUST(cudaFree(grid));
}
int main(int, char** argv) { setup(atoi(argv[1]), atoi(argv[2])); }
"""


def check(bench, *command, baseline=None, name="now.json", **variables):
    options = ["--baseline", baseline] if baseline else []
    done = bench.gpuleak("run", "--format", "json", "-o", name, *options, "--", *command, **variables)
    assert done.returncode in (0, 23), done.stderr
    return done.returncode, json.loads((bench.folder / name).read_text())


def lines(findings):
    return sorted(finding["site"]["line"] for finding in findings if finding["severity"] != "note")


def test_only_new_and_larger_findings_fail(bench):
    app = bench.compile(SOURCE)
    halo, grid = bench.line_of("&halo"), bench.line_of("&grid")
    assert check(bench, app, 2, 0, name="old.json")[0] == 23
    for sizes, status, failing, known, fixed in [
        ((2, 0), 0, [], [halo], []),
        ((1, 0), 0, [], [halo], []),
        ((3, 0), 23, [halo], [], []),
        ((2, 2), 23, [grid], [halo], []),
        ((0, 2), 23, [grid], [], [halo]),
        ((0, 0), 0, [], [], [halo]),
    ]:
        found, report = check(bench, app, *sizes, baseline="old.json")
        assert (found, *(lines(report[key]) for key in ("findings", "baselined", "fixed"))) == (
            status, failing, known, fixed), sizes


@pytest.mark.parametrize("flags,runtime", [(["-O0"], "static"), (["-O2"], "shared")])
def test_ids_survive_a_rebuild_with_moved_lines_in_another_checkout(bench, flags, runtime):
    check(bench, bench.compile(SOURCE), 1, 2, name="old.json")
    moved = bench.folder / "another checkout/src/app.cpp"
    moved.parent.mkdir(parents=True)
    added = "void *halo, *grid, *extra;\n  MUST(cudaMalloc(&extra, 64));\n  MUST(cudaFree(extra));"
    moved.write_text('#include "case.h"\n\n// A new comment.\n' + SOURCE.replace("void *halo, *grid;", added))
    (bench.folder / "app.cpp").unlink()
    status, report = check(bench, bench.compile(moved, "renamed", runtime, flags), 1, 2, baseline="old.json")
    assert (status, len(report["baselined"]), report["fixed"]) == (0, 2, [])


def test_two_identical_lines_in_one_function_stay_distinct(bench):
    app = bench.compile("""
int main(int argc, char**) {
  void* p;
  MUST(cudaMalloc(&p, 256));
  if (argc > 1) MUST(cudaFree(p));
  MUST(cudaMalloc(&p, 256));
  if (argc == 1) MUST(cudaFree(p));
}
""")
    check(bench, app, name="old.json")
    status, report = check(bench, app, "the other", baseline="old.json")
    assert (status, lines(report["findings"]), lines(report["fixed"])) == (23, [7], [5])


@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs Open MPI")
def test_more_ranks_are_not_a_larger_leak(bench):
    app = bench.compile(SOURCE)

    def job(ranks, size, **options):
        return check(bench, "mpirun", "--oversubscribe", "-n", ranks, app, size, 0, OMPI_ALLOW_RUN_AS_ROOT=1,
                     OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1, **options)

    job(2, 1, name="old.json")
    status, report = job(4, 1, baseline="old.json")
    assert (status, report["baselined"][0]["ranks"]) == (0, [0, 1, 2, 3])
    assert job(1, 1, baseline="old.json")[0] == 0
    status, report = job(4, 2, baseline="old.json")
    assert status == 23 and "in one process, was 1.0 MiB" in report["findings"][0]["change_detail"]


def test_a_baseline_can_be_refreshed_in_place(bench):
    app = bench.compile(SOURCE)
    check(bench, app, 1, 1, name="old.json")
    assert check(bench, app, 1, 0, baseline="old.json", name="old.json")[0] == 0
    assert check(bench, app, 1, 0, baseline="old.json")[0] == 0
    assert check(bench, app, 1, 1, baseline="old.json")[0] == 23


def test_a_baseline_saved_by_a_windows_editor_is_read(bench):
    app = bench.compile(SOURCE)
    _, report = check(bench, app, 1, 0)
    (bench.folder / "old.json").write_text(json.dumps(report, indent=4), encoding="utf-8-sig", newline="\r\n")
    assert check(bench, app, 1, 0, baseline="old.json")[0] == 0


@pytest.mark.parametrize("content", [None, "", "{", "[]", '{"schema_version": 99, "findings": []}'])
def test_a_bad_baseline_stops_the_run_before_it_starts(bench, content):
    if content is not None:
        (bench.folder / "old.json").write_text(content)
    done = bench.gpuleak("run", "--baseline", "old.json", "--", "touch", "started")
    assert done.returncode == 2 and "old.json" in done.stderr and "--format json" in done.stderr
    assert not (bench.folder / "started").exists()


def test_diff_says_what_changed(bench):
    app = bench.compile(SOURCE)
    for name, sizes in {"a.json": (1, 0), "b.json": (2, 1), "c.json": (1, 1)}.items():
        check(bench, app, *sizes, name=name)
    worse = bench.gpuleak("diff", "a.json", "b.json")
    assert worse.returncode == 23
    assert "new: error[leak]" in worse.stdout and "2.0 MiB of device memory, was 1.0 MiB" in worse.stdout
    better = bench.gpuleak("diff", "b.json", "a.json")
    assert better.returncode == 0 and better.stdout.endswith("1 smaller, 1 fixed, 0 unchanged.\n")
    assert bench.gpuleak("diff", "c.json", "c.json").stdout == "No differences; 2 unchanged.\n"
    missing = bench.gpuleak("diff", "a.json", "nothing.json")
    assert missing.returncode == 2 and "nothing.json" in missing.stdout + missing.stderr


def test_diff_of_two_snapshots_names_the_line_that_grew(bench):
    app = bench.compile("""
void wait_for_test() { puts("ready"); fflush(stdout); getchar(); }
int main() {
  void *steady, *brief, *step;
  MUST(cudaMalloc(&steady, MiB));
  MUST(cudaMalloc(&brief, MiB));
  for (int round = 0; round < 2; ++round) {
    MUST(cudaMalloc(&step, 4 * MiB));
    if (round == 1) MUST(cudaFree(brief));
    wait_for_test();
  }
}
""", flags=["-O0"])
    with subprocess.Popen([app], env=bench.preloaded(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          bufsize=1) as process:
        for name in ("a.json", "b.json"):
            assert process.stdout.readline() == "ready\n"
            (bench.folder / name).write_text(json.dumps(bench.report()))
            process.stdin.write("\n")
    done = bench.gpuleak("diff", "a.json", "b.json")
    larger, gone, summary = done.stdout.split("\n\n")
    assert done.returncode == 0
    assert f"app.cpp:{bench.line_of('&step')}" in larger and "was 4.0 MiB" in larger
    assert gone.startswith("gone: ") and f"app.cpp:{bench.line_of('&brief')}" in gone
    assert summary.startswith("held at the end: 9.0 MiB")
    assert summary.splitlines()[-1].startswith("1 larger, 1 gone") and "still running" in summary
