"""Very many findings or call paths, and too little memory for them. tests/bench/large_reports.py has the times."""

import json
import resource

import jsonschema
import pytest

PATHS = 1500  # more than are stored in full


def many_paths(levels=11):
    """Its arguments: how many paths leak, and one more path to take."""
    lines = ["void level_0(int) {", "  void* block;", "  cudaMalloc(&block, 1 << 20);",
             "  cudaMemset(block, 0, 1);", "}"]
    for level in range(levels):
        lines += [f"void level_{level + 1}(int path) {{", f"  if (path % 2 == 0) level_{level}(path / 2);",
                  f"  if (path % 2 == 1) level_{level}(path / 2);", "}"]
    return "\n".join([*lines, "int main(int argc, char** argv) {", "  const int count = atoi(argv[1]);",
                      "  for (int i = 0; i < count + argc - 2; ++i)",
                      f"    level_{levels}(i < count ? i : atoi(argv[2]));", "}"])


def many_lines(count):
    calls = "".join(f"  cudaMalloc(&blocks[{i}], {256 + i});\n" for i in range(count))
    return f"void* blocks[{count}];\nint main() {{\n{calls}}}\n"


@pytest.fixture(scope="module")
def paths(module_bench):
    app = module_bench.compile(many_paths(), flags=["-O0"])
    done = module_bench.gpuleak("run", "--dir", "reports", "-o", "known.json", "--", app, PATHS)
    assert done.returncode == 23, done.stderr
    return module_bench


def known(bench):
    return json.loads((bench.folder / "known.json").read_text())


def leak_in(report, key="findings"):
    [leak] = [finding for finding in report[key] if finding["severity"] == "error"]
    return leak


def test_paths_beyond_a_thousand_are_packed_and_none_is_lost(paths):
    leak = leak_in(known(paths))
    more = leak["more_paths"]
    assert (len(leak["paths"]), len(more["paths"]), leak["count"]) == (1000, PATHS - 1000, PATHS)
    assert "first 1000" in more["note"]
    stacks = [path["stacks"]["acquired"] for path in leak["paths"]]
    stacks += [[more["frames"][index] for index in path["stacks"]["acquired"]] for path in more["paths"]]
    assert len({tuple(frame["line"] for frame in stack) for stack in stacks}) == PATHS
    assert len(more["frames"]) < 40

    again = json.loads(paths.gpuleak("report", "--format", "json", "known.json").stdout)
    assert leak_in(again) == leak
    brief = leak | {"paths": leak["paths"][:2], "more_paths": more | {"paths": more["paths"][:2]}}
    schema = json.loads((paths.root / "report/data/report.schema.json").read_text())
    jsonschema.validate(again | {"findings": [brief], "sites": again["sites"][-2:]}, schema)


def test_a_thousand_paths_are_all_stored_in_full(paths):
    leak = leak_in(json.loads(paths.gpuleak("run", "--format", "json", "--", "./app", 1000).stdout))
    assert len(leak["paths"]) == 1000 and "more_paths" not in leak


def test_the_stacks_of_a_growing_line_are_summed_beyond_500(bench):
    bench.record(bench.compile(many_paths(levels=9), flags=["-O0"]), 512 * 8)
    report = bench.report()
    assert "growth" in leak_in(report)
    sites = [site for site in report["sites"] if site["resource"] == "device-memory"]
    [rest] = [site for site in sites if "summed_stacks" in site]
    assert (len(sites), rest["summed_stacks"]) == (501, 12)
    assert sum(site["at_end"]["count"] for site in sites) == 512 * 8
    assert rest["stacks"]["acquired"][-1]["function"] == "level_0(int)" and rest["calls"]["acquired"]["truncated"]


@pytest.mark.parametrize("arguments, status, change", [
    ([PATHS], 0, "same"),
    ([PATHS - 1], 0, "smaller"),
    ([PATHS, PATHS - 1], 23, "larger"),
    ([PATHS - 1, PATHS], 23, "new"),  # as much as before, but by one other path
])
def test_packed_paths_serve_as_a_baseline(paths, arguments, status, change):
    done = paths.gpuleak("run", "--baseline", "known.json", "--format", "json", "--", "./app", *arguments)
    assert done.returncode == status, done.stderr
    assert leak_in(json.loads(done.stdout), "findings" if status else "baselined")["change"] == change


@pytest.mark.parametrize("old, new, status", [("void level_0", "\n\nvoid level_0", 0),
                                              ("level_3(path / 2)", "level_3(path >> 1)", 0),
                                              ("level_3", "renamed", 23)])
def test_packed_paths_outlast_an_edit_as_others_do(paths, bench, old, new, status):
    app = bench.compile(many_paths().replace(old, new), flags=["-O0"])
    done = bench.gpuleak("run", "--baseline", paths.folder / "known.json", "--", app, PATHS)
    assert done.returncode == status, done.stderr


@pytest.mark.parametrize("part, value", [("stacks", {"acquired": [10**6]}), ("calls", {"acquired": 99}), ("calls", {})])
def test_a_packed_path_with_a_bad_index_is_refused(paths, bench, part, value):
    report = known(paths)
    leak_in(report)["more_paths"]["paths"][-1][part] = value
    (bench.folder / "bad.json").write_text(json.dumps(report))
    done = bench.gpuleak("report", "--baseline", "bad.json", paths.reports)
    assert done.returncode == 2
    assert "bad.json" in done.stderr and "a call or a frame that is not there" in done.stderr


@pytest.mark.parametrize("digits, rules", [("0123abcd", ["leak:id=0123abcd"]), ("0123\n*:*", []), ("*", [])])
def test_an_id_in_a_saved_report_cannot_add_a_rule(bench, digits, rules):
    report = {"schema_version": 1, "findings": [{"id": digits, "kind": "leak", "severity": "error"}]}
    (bench.folder / "saved.json").write_text(json.dumps(report))
    done = bench.gpuleak("report", "--gen-suppressions=-", "saved.json")
    assert done.returncode == 23, done.stderr
    assert [line for line in done.stdout.splitlines() if line and not line.startswith("#")] == rules


def test_each_of_many_rules_hides_its_own_finding(bench):
    bench.record(bench.compile(many_lines(600), flags=["-O0"]))
    rules = [line for line in bench.gpuleak("report", "--gen-suppressions=-", bench.reports).stdout.splitlines()
             if line.startswith("leak")]
    assert len(rules) == 600
    (bench.folder / "most.supp").write_text("\n".join(rules[1:]))
    report = bench.report("--suppressions", "most.supp")
    assert leak_in(report)["id"][:8] in rules[0]
    assert [use["findings"] for use in report["suppressions"]] == [1] * 599


def test_a_caller_whose_name_is_only_digits_gets_a_rule_that_can_be_read(bench):
    stack = [{"function": "take"}, {"function": "12"}, {"function": "Run", "role": "test"}]
    finding = {"id": "0123abcd", "kind": "leak", "severity": "error", "site": stack[0],
               "calls": {"acquired": {"site": 0}}, "stacks": {"acquired": stack}}
    (bench.folder / "saved.json").write_text(json.dumps({"schema_version": 1, "findings": [finding]}))
    assert bench.gpuleak("report", "-o", "rules.supp", "saved.json").returncode == 23
    assert bench.gpuleak("report", "--allow-no-cuda", "--suppressions", "rules.supp", "saved.json").returncode == 0


def test_the_first_rule_that_matches_takes_each_path(paths):
    leak = leak_in(known(paths))
    rules = [*(f"leak:^level_{i}x" for i in range(300)), f"leak:id={leak['id']} from=level_1,other",
             f"leak:id={leak['id']} from=level_1,level_2,level_3", "leak/device-memory:l*_7$", "leak/device-memory:*"]
    for first in (301, 302, 303):
        (paths.folder / "rules.supp").write_text("\n".join(rules[:301] + rules[first:]))
        uses = paths.report("--suppressions", "rules.supp")["suppressions"]
        assert [(i, use["count"]) for i, use in enumerate(uses) if use["findings"]] == [(301, PATHS)]


def with_memory(bench, limit, size, *arguments):
    return bench.execute([bench.cli, *arguments], bench.environment(),
                         preexec_fn=lambda: resource.setrlimit(limit, (size, size)))


def least_to_start(bench, limit):
    return next(size for size in range(1 << 20, 1 << 30, 1 << 20)
                if with_memory(bench, limit, size, "--version").returncode == 0)


@pytest.mark.parametrize("limit, option", [(resource.RLIMIT_AS, "ulimit -v"), (resource.RLIMIT_DATA, "ulimit -d")])
def test_at_any_limit_there_is_the_whole_report_or_a_message(bench, limit, option):
    """Two processes, so that threads read them."""
    app = bench.compile(many_lines(150), flags=["-O0", "-gz"])
    bench.record(app)
    bench.record(app)
    output = bench.folder / "out.json"
    arguments = ["report", "reports", "-o", output.name]
    assert bench.gpuleak(*arguments).returncode == 23
    whole = output.read_text()
    least = least_to_start(bench, limit)
    for size in range(least, 1 << 30, 1 << 20):
        output.write_text("the earlier report")
        done = with_memory(bench, limit, size, *arguments)
        if done.returncode == 23:
            break
        assert done.returncode == 2, done.stderr
        message = done.stderr[done.stderr.index("gpuleak: out of memory while "):]
        assert "reports" in message and option in message and "raise that" in message
        assert output.read_text() == "the earlier report"
    assert size > least and output.read_text() == whole


@pytest.mark.parametrize("name, option", [("large.json", []), ("large.json", ["reports", "--baseline"]),
                                          ("large.supp", ["reports", "--suppressions"]), ("large.ledger", [])])
def test_a_file_that_does_not_fit_is_named_and_not_called_damaged(paths, name, option):
    content = {".json": (paths.folder / "known.json").read_bytes(), ".supp": b"leak:level_0\n" * 100_000,
               ".ledger": next(paths.reports.glob("*.ledger")).read_bytes() + bytes(12 << 20)}
    (paths.folder / name).write_bytes(content[name[name.index("."):]])
    size = least_to_start(paths, resource.RLIMIT_AS) + (8 << 20)
    done = with_memory(paths, resource.RLIMIT_AS, size, "report", *option, name)
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert line.startswith("gpuleak: out of memory while ") and f" {name}, so there is no verdict" in line
    assert f"limited to {size >> 20} MiB of address space (ulimit -v)" in line
    assert paths.gpuleak("report", *option, name).returncode in (0, 23)
