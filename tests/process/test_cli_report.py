"""`gpuleak report`: symbols, formats, options and damaged evidence."""

import json
import os
import pty
import shutil
import subprocess

import jsonschema
import pytest

LEAK = """
__attribute__((always_inline)) inline void* grab(size_t bytes) {
  void* p;
  MUST(cudaMalloc(&p, bytes));
  return p;
}
__attribute__((noinline)) void setup() { std::printf("%d\\n", grab(MiB) != nullptr); }
int main() { setup(); }
"""


@pytest.fixture
def app(bench):
    program = bench.compile(LEAK)
    bench.record(program)
    return program


def validate(bench, document):
    jsonschema.validate(document, json.loads((bench.root / "report/data/report.schema.json").read_text()))


@pytest.mark.parametrize("flags", [[], ["-O2", "-gdwarf-4"], ["-no-pie", "-gz"], ["-gsplit-dwarf"]])
def test_the_site_is_the_inlined_line(bench, flags):
    bench.record(bench.compile(LEAK, flags=flags))
    [leak] = bench.faults()
    assert (leak["site"]["line"], leak["site"]["module"]) == (bench.line_of("cudaMalloc"), "app")
    functions = [frame["function"] for frame in leak["stacks"]["acquired"] if frame["role"] == "application"]
    assert functions == ["grab(unsigned long)", "setup()", "main"]


def test_without_lines_it_names_the_symbol_and_the_remedy(bench):
    bench.record(bench.compile(LEAK, flags=["-g0"]))
    text = bench.gpuleak("report", bench.reports).stdout
    assert "in setup()" in text and "compile with -g" in text


def test_a_stripped_program_shows_its_whole_stack_until_its_debug_file_is_found(bench):
    program = bench.compile(LEAK)
    debug = bench.folder / "elsewhere/app.debug"
    debug.parent.mkdir()
    subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
    subprocess.run(["strip", program], check=True)
    bench.record(program)
    text = bench.gpuleak("report", bench.reports).stdout
    assert text.count("app+0x") >= 4 and "stripped" in text and "late free cannot be ruled out" in text
    [leak] = bench.faults("--debug-dir", debug.parent)
    assert leak["site"]["line"] == bench.line_of("cudaMalloc")


def test_a_rebuilt_program_gives_no_wrong_lines(bench, app):
    bench.compile("\n\n" + LEAK.replace("MiB", "2 * MiB"))
    report = bench.report()
    assert report["findings"][0]["site"]["line"] == 0
    assert "build id" in report["remarks"][0]


def test_an_unloaded_library_keeps_its_lines(bench):
    bench.compile('extern "C" void work() { void* p; MUST(cudaMalloc(&p, 64)); }', "plugin.so", "shared", shared=True)
    bench.record(bench.compile("""#include <dlfcn.h>
        int main() {
          MUST(cudaFree(nullptr));
          void* plugin = dlopen("./plugin.so", RTLD_NOW);
          reinterpret_cast<void (*)()>(dlsym(plugin, "work"))();
          dlclose(plugin);
        }""", runtime="shared"))
    [leak] = bench.faults()
    assert (leak["site"]["function"], leak["site"]["line"]) == ("work", 2)


def test_the_json_report_reads_back_with_no_binary_or_source(bench, app):
    before = bench.gpuleak("report", "--notes", bench.reports)
    bench.gpuleak("report", bench.reports, "-o", "saved.json")
    shutil.rmtree(bench.reports)
    app.unlink()
    app.with_suffix(".cpp").unlink()
    after = bench.gpuleak("report", "--notes", "saved.json")
    assert (after.returncode, after.stdout) == (23, before.stdout)
    assert "MUST(cudaMalloc(&p, bytes));" in after.stdout


@pytest.mark.parametrize("case", ["leak_handles", "out_of_memory", "ipc_freed_while_imported", "killed", "growth",
                                  "shutdown_driver", "leak_memory", "pools/piece_reused_in_flight"])
def test_real_reports_follow_the_schema(bench, case):
    app = bench.compile(bench.root / f"tests/cases/{case}.cpp")
    bench.gpuleak("run", "--pools", "--dir", bench.reports, "--", app)
    report = bench.report()
    assert report["findings"]
    validate(bench, report)
    for record in bench.reports.glob("*.json"):
        validate(bench, json.loads(record.read_text()))
    report["findings"][0]["kind"] = "unheard-of"
    with pytest.raises(jsonschema.ValidationError):
        validate(bench, report)


def test_version_1_files_still_read(bench):
    fixtures = bench.root / "tests/unit/report/fixtures"
    validate(bench, json.loads((fixtures / "report-v1.json").read_text()))
    done = bench.gpuleak("report", fixtures / "report-v1.json")
    assert done.returncode == 23 and "error[double-release]" in done.stdout
    done = bench.gpuleak("report", "--format", "json", fixtures / "version-1.run")
    assert json.loads(done.stdout)["runs"] == [{"command": ["./app"], "rank": None, "exit_status": None, "signal": 9}]


def test_one_command_writes_several_formats(bench, app):
    done = bench.gpuleak("report", "--format", "json", "-o", "out/a", "-o", "b.txt", bench.reports)
    assert (done.returncode, done.stdout) == (23, "") and "1 error" in done.stderr
    assert json.loads((bench.folder / "out/a").read_text())["complete"]
    assert (bench.folder / "b.txt").read_text().startswith("error[leak]")
    failed = bench.gpuleak("report", "-o", "/dev/full", bench.reports)
    assert failed.returncode == 2 and "/dev/full" in failed.stderr


@pytest.mark.parametrize("no_color, coloured", [(None, True), ("1", False)])
def test_colour_is_for_terminals(bench, app, no_color, coloured):
    screen, terminal = pty.openpty()
    bench.execute([bench.cli, "report", bench.reports], bench.environment(NO_COLOR=no_color, TERM="xterm"),
                  capture_output=False, stdout=terminal)
    assert (b"\x1b[" in os.read(screen, 4096)) == coloured
    assert "\x1b" not in bench.gpuleak("report", bench.reports).stdout


def test_with_no_path_it_reads_the_newest_run(bench):
    assert bench.gpuleak("report").returncode == 2
    bench.record(bench.compile("int main() { MUST(cudaFree(nullptr)); }", "older"), GPULEAK_DIR=None)
    os.utime(next(bench.folder.glob("gpuleak.older.*")), (1, 1))
    bench.record(bench.compile(LEAK), GPULEAK_DIR=None)
    done = bench.gpuleak("report")
    assert done.returncode == 23 and "in 1 process" in done.stdout
    assert "in 2 processes" in bench.gpuleak("report", ".").stdout


def test_a_file_that_is_named_twice_counts_once(bench, app):
    assert bench.faults(*bench.reports.iterdir(), "./reports")[0]["count"] == 1


def test_generated_suppressions_pass_the_run_and_unused_ones_are_listed(bench, app):
    assert bench.gpuleak("report", "--gen-suppressions", "rules", bench.reports).returncode == 23
    rules = bench.folder / "rules"
    assert bench.gpuleak("report", "--gen-suppressions", bench.reports).stdout == rules.read_text()
    rules.write_text(rules.read_text() + "growth:nothing\n")
    done = bench.gpuleak("report", "--suppressions", rules, bench.reports)
    assert done.returncode == 0
    assert "1 finding (1.0 MiB) suppressed" in done.stdout and "unused suppression growth:nothing" in done.stdout


@pytest.mark.parametrize("encoding, opens", [("utf-8-sig", True), ("latin-1", True), ("utf-16", False)])
def test_typed_files_open_unless_they_are_no_text(bench, app, encoding, opens):
    (bench.folder / "rules").write_text("# déjà vu\r\nleak:grab\r\n", encoding=encoding)
    (bench.folder / "list").write_text("# déjà vu\r\n[Mine]\r\nmodule = app\r\n", encoding=encoding)
    for flag, file in (("--suppressions", "rules"), ("--libraries", "list")):
        done = bench.gpuleak("report", flag, file, bench.reports)
        assert done.returncode == (0 if opens else 2)
        assert (f"{file}: this is not UTF-8 text" in done.stderr) != opens


@pytest.mark.parametrize("name, content, cause", [
    ("n.1.json", "{}".encode("utf-16"), "save it as UTF-8"),
    ("n.1.json", b"", "empty"),
    ("n.1.json", b'{"format":"gpuleak-process","sche', "truncated"),
    ("n.1.json", b'{"format":"gpuleak-process","schema_version":2}', "version 2"),
    ("n.1.json", b'{"a":' + b"[" * 100_000, "deep"),
    ("n.1.json", b"{}", "not a gpuleak report"),
    ("n.1.ledger", b"junk", "not a gpuleak ledger"),
    ("n.1.ledger", b"gpuleak\n\x01\0\0\0", "truncated"),
    ("n.1.marker", b"\xff", "neither"),
    ("n.1.run", b'{"format":"gpuleak-run"}', "malformed"),
    ("n.1.pointer", b"/nowhere/n.1.ledger\n", "not on this host"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_damaged_file_is_named_and_hides_no_other(bench, app, name, content, cause):
    (bench.reports / name).write_bytes(content)
    done = bench.gpuleak("report", "--format", "json", "--fail-on", "never", bench.reports)
    assert done.returncode == 2 and name in done.stderr and cause in done.stderr
    report = json.loads(done.stdout)
    assert not report["complete"] and report["findings"][0]["kind"] == "leak"


def test_huge_and_special_files_are_refused_unread(bench):
    bench.reports.mkdir()
    (bench.reports / "n.1.json").write_text("{")
    os.truncate(bench.reports / "n.1.json", 2 << 30)
    os.mkfifo(bench.reports / "n.2.json")
    errors = bench.gpuleak("report", bench.reports).stderr
    assert "n.1.json: too large" in errors and "n.2.json: it is not a regular file" in errors


@pytest.mark.parametrize("arguments", [[], ["nonsense"], ["report", "--format", "pdf"], ["run"], ["run", "--x", "true"],
                                       ["report", "--suppressions", "absent", "."], ["report", "absent"]])
def test_bad_usage_is_status_2(bench, arguments):
    done = bench.gpuleak(*arguments)
    assert done.returncode == 2 and done.stderr
