"""`gpuleak run`: statuses, signals, the gate, and processes that are killed or still running."""

import json
import os
import pty
import shutil
import signal
import subprocess

import pytest

PROGRAM = """
int main(int, char** argv) {
  void* p;
  MUST(cudaMalloc(&p, MiB));
  std::puts("ready");
  std::fflush(stdout);
  const char mode = argv[1][0];
  if (mode == 'w') getchar();
  if (mode == 'k') raise(SIGKILL);
  if (mode == 'e') execlp("true", "true", nullptr);
  if (mode == 'f') return 7;
  if (mode != 'l') MUST(cudaFree(p));
}
"""


@pytest.fixture
def app(bench):
    return bench.compile(PROGRAM)


@pytest.mark.parametrize("mode, options, stays", [("c", [], False), ("l", [], True), ("k", [], True),
                                                  ("c", ["--dir", "gpuleak.named"], True)])
def test_only_the_new_folder_of_a_clean_run_is_discarded(bench, app, mode, options, stays):
    bench.gpuleak("run", "--discard-clean", *options, "--", app, mode)
    assert len(list(bench.folder.glob("gpuleak.*"))) == stays


def start(bench, command, environment, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(command, env=environment, cwd=bench.folder, text=True, **pipes | options)
    assert process.stdout.readline() == "ready\n"
    return process


@pytest.mark.parametrize("mode, flags, status, says", [
    ("correct", [], 0, "No errors in 1 process."),
    ("leak", [], 23, "error[leak]"),
    ("leak", ["--fail-on", "never"], 0, "error[leak]"),
    ("fail", [], 7, "warning[leak]"),
    ("kill", [], 137, "killed by SIGKILL"),
    ("exec", [], 0, "ended by exec"),
])
def test_the_report_goes_to_stderr_and_the_programs_failure_wins(bench, app, mode, flags, status, says):
    done = bench.gpuleak("run", *flags, "--", app, mode)
    assert (done.returncode, done.stdout) == (status, "ready\n")
    assert says in done.stderr


def test_the_programs_arguments_are_its_own(bench):
    for dashes in (["--"], []):
        done = bench.gpuleak("run", "--allow-no-cuda", *dashes, "echo", "report", "--notes", "--", "-o", "")
        assert (done.returncode, done.stdout) == (0, "report --notes -- -o \n")


def test_switches_reach_the_preload_and_other_preloads_stay(bench):
    shown = bench.gpuleak("run", "--tensors", "--no-patch", "--", "env", LD_PRELOAD="libm.so.6").stdout.splitlines()
    assert {"GPULEAK_TENSORS=1", "GPULEAK_PATCH=0", f"LD_PRELOAD=libm.so.6:{bench.library}"} <= set(shown)


def test_a_run_without_cuda_passes_only_if_allowed(bench):
    done = bench.gpuleak("run", "--", "true")
    assert done.returncode == 2 and "no process used CUDA" in done.stderr
    assert bench.gpuleak("report").returncode == 2
    assert bench.gpuleak("report", "--allow-no-cuda").returncode == 0


def test_a_preload_that_never_loaded_cannot_be_allowed(bench):
    bench.execute(["gcc", "-static", "-xc", "-", "-o", "static"], bench.environment(), input="int main() {}")
    done = bench.gpuleak("run", "--allow-no-cuda", "--", "./static")
    assert done.returncode == 2 and "never loaded" in done.stderr


def test_mistakes_show_before_the_program_starts(bench, app):
    (bench.folder / "rules").write_text("\nleek:x\n")
    for flags, says in [(["--suppressions", "rules"], "rules:2"), (["-o", "app/report.json"], "app/report.json")]:
        done = bench.gpuleak("run", *flags, "--", app, "correct")
        assert (done.returncode, done.stdout) == (2, "") and says in done.stderr
    done = bench.gpuleak("run", "--", "app")
    assert done.returncode == 127 and "write ./app" in done.stderr
    assert not list(bench.folder.glob("gpuleak.*"))


def test_without_a_folder_the_program_runs_but_does_not_pass(bench, app):
    done = bench.gpuleak("run", "--dir", "app/reports", "--", app, "correct")
    assert (done.returncode, done.stdout) == (2, "ready\n")


def test_a_shared_folder_does_not_mix_runs(bench, app):
    assert bench.gpuleak("run", "--", app, "leak", GPULEAK_DIR=bench.reports).returncode == 23
    assert bench.gpuleak("run", "--", app, "correct", GPULEAK_DIR=bench.reports).returncode == 0
    assert len(bench.report()["processes"]) == 2


def test_a_run_includes_its_children_and_inner_runs(bench, app):
    script = f"./app correct; '{bench.cli}' run -- ./app leak 2>/dev/null; true"
    done = bench.gpuleak("run", "--", "sh", "-c", script)
    assert done.returncode == 23 and "= in ./app leak (pid" in done.stderr and "in 2 processes" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_are_forwarded(bench, app, number):
    wrapper = start(bench, [bench.cli, "run", "--dir", bench.reports, "--", app, "wait"], bench.environment())
    wrapper.send_signal(number)
    assert wrapper.wait() == 128 + number
    assert f"killed by {number.name}" in wrapper.stderr.read()
    [process] = bench.report(status=[0])["processes"]
    assert (process["state"], process["signal"]) == ("terminated", number)


def test_it_reports_after_ctrl_c(bench, app):
    keyboard, terminal = pty.openpty()
    command = ["env", "--default-signal=INT", "setsid", "--ctty", bench.cli, "run", "--", app, "wait"]
    wrapper = start(bench, command, bench.environment(), stdin=terminal)
    os.write(keyboard, b"\x03")
    assert wrapper.wait() == 130
    assert "killed by SIGINT" in wrapper.stderr.read()


def test_running_is_told_from_killed(bench, app):
    program = start(bench, [app, "wait"], bench.preloaded())
    for state, says in [("running", "still running"), ("terminated", "was killed")]:
        report = bench.report(status=[0])
        assert report["processes"][0]["state"] == state and says in report["verdict"]
        assert report["findings"][0]["kind"] == "live-at-termination"
        os.kill(program.pid, signal.SIGKILL)
        os.waitid(os.P_PID, program.pid, os.WEXITED | os.WNOWAIT)  # its zombie must not count as running
    program.wait()


def test_a_reused_pid_is_not_the_recorded_process(bench, app):
    bench.record(app, "correct")
    [file] = bench.reports.glob("*.json")
    record = json.loads(file.read_text()) | {"state": "running", "exit_status": None}
    record["identity"]["pid"] = os.getpid()
    shutil.rmtree(bench.reports)
    bench.reports.mkdir()
    file.write_text(json.dumps(record))
    assert bench.report()["processes"][0]["state"] == "terminated"


def test_a_node_local_ledger_is_collected_after_a_kill(bench, app):
    local = bench.folder / "local"
    local.mkdir()
    done = bench.gpuleak("run", "--dir", bench.reports, "--", app, "kill", GPULEAK_LEDGER_DIR=local)
    assert done.returncode == 137
    assert not list(local.rglob("*.ledger")) and not list(bench.reports.glob("*.pointer"))
    assert bench.report(status=[0])["findings"][0]["bytes"] == 1 << 20


@pytest.mark.parametrize("prefix", ["prefix", "my tools: 2"])
def test_a_moved_installation_finds_its_preload(bench, app, prefix):
    for product, folder in [(bench.cli, "bin"), (bench.library, "lib")]:
        (bench.folder / prefix / folder).mkdir(parents=True)
        shutil.copy(product, bench.folder / prefix / folder)
    command = [bench.folder / prefix / "bin/gpuleak", "run", "--", app, "leak"]
    assert bench.bare(*command).returncode == 23
    shutil.rmtree(bench.folder / prefix / "lib")
    done = bench.bare(*command)
    assert done.returncode == 2 and "GPULEAK_LIBRARY" in done.stderr
