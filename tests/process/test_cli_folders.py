"""Report folders: they ignore themselves in git, and --discard-clean removes that of a clean run."""

import os
import shutil

import pytest

PROGRAM = """
int main(int, char** argv) {
  void* p;
  MUST(cudaMalloc(&p, 4096));
  if (argv[1][0] != 'l') MUST(cudaFree(p));
  return argv[1][0] == 'f' ? 7 : 0;
}
"""


@pytest.fixture(scope="module")
def app(module_bench):
    return module_bench.compile(PROGRAM)


def start(bench, app, preloaded, folder):
    if preloaded:
        done = bench.record(app, "leak", GPULEAK_DIR=folder)
    else:
        done = bench.gpuleak("run", "--", app, "leak", GPULEAK_DIR=folder)
    assert done.returncode == (0 if preloaded else 23), done.stderr


def folders(bench):
    return list(bench.folder.glob("gpuleak.*"))


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("preloaded", [False, True])
@pytest.mark.parametrize("folder", [None, "out/reports", "out/reports/"])
def test_git_does_not_see_a_new_folder(bench, app, preloaded, folder):
    assert bench.bare("git", "init").returncode == 0
    start(bench, app, preloaded, folder)
    assert bench.gpuleak("report", GPULEAK_DIR=folder).returncode == 23
    (bench.folder / "out").mkdir(exist_ok=True)
    (bench.folder / "out/mine").touch()
    assert bench.bare("git", "status", "--porcelain", "-uall").stdout == "?? out/mine\n"


@pytest.mark.parametrize("preloaded", [False, True])
def test_a_folder_that_was_there_is_left_as_it_is(bench, app, preloaded):
    for name in ("plain", "ignoring"):
        (bench.folder / name).mkdir()
    (bench.folder / "ignoring/.gitignore").write_text("mine\n")
    (bench.folder / "link").symlink_to("plain")
    for folder in (".", "plain", "link", "ignoring"):
        start(bench, app, preloaded, folder)
    assert [path.read_text() for path in bench.folder.rglob(".gitignore")] == ["mine\n"]


def test_the_ignore_file_is_no_evidence(bench, app):
    start(bench, app, True, "out")
    assert bench.gpuleak("report", "out/.gitignore").returncode == 2


def test_a_limit_on_file_sizes_does_not_kill_the_program(bench, app):
    command = ["sh", "-c", 'ulimit -f 0; exec env LD_PRELOAD="$0" GPULEAK_DIR=new "$1" clean', bench.library, app]
    assert bench.bare(*command).returncode == 0
    assert (bench.folder / "new").is_dir()


def test_a_command_that_cannot_start_leaves_no_folder(bench):
    assert bench.gpuleak("run", "--", "./missing").returncode == 127
    assert folders(bench) == []


@pytest.mark.parametrize("script, options, status, stays", [
    ("$0 clean; $0 clean", [], 0, False), ("$0 fail", [], 7, True), ("$0 clean; exit 3", [], 3, True),
    ("true", [], 2, True), ("$0 leak", ["--fail-on", "never"], 0, True),
    ("$0 clean", ["-o", "/dev/full"], 2, True), ("$1 run -- $0 clean", [], 0, False)])
def test_only_a_run_that_is_proved_clean_is_discarded(bench, app, script, options, status, stays):
    done = bench.gpuleak("run", "--discard-clean", *options, "--", "sh", "-c", script, app, bench.cli)
    assert (done.returncode, len(folders(bench))) == (status, stays), done.stderr


@pytest.mark.parametrize("name", ["results.json", "log.txt"])
def test_a_folder_with_the_programs_own_file_stays_whole(bench, app, name):
    done = bench.gpuleak("run", "--discard-clean", "--", "sh", "-c", f'$0 clean; echo 1 > "$GPULEAK_DIR/{name}"', app)
    assert done.returncode == 0 and f"is not discarded: {name} in it" in done.stderr
    [folder] = folders(bench)
    assert (folder / name).read_text() == "1\n" and list(folder.glob("*.ledger"))


def two_ranks(command):
    """A launcher, as a shell's script."""
    rank = f"OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=job{os.getpid()}"
    return ["sh", "-c", f"for rank in 0 1; do {rank} {command} & done; wait"]


def test_a_job_under_one_wrapper_is_discarded(bench, app):
    done = bench.gpuleak("run", "--discard-clean", "--", *two_ranks(f"{app} clean"))
    assert done.returncode == 0 and "No errors in 2 ranks" in done.stderr and folders(bench) == []


@pytest.mark.parametrize("alone, mode, kept, says", [
    (None, "clean", 1, "the job's ranks share it"), (1, "clean", 0, "No errors in 1 rank"),
    (None, "leak", 1, "1 error in 2 ranks"), (1, "leak", 2, "1 error in 1 rank")])
def test_a_wrapper_in_each_rank_discards_only_its_own(bench, app, alone, mode, kept, says):
    done = bench.bare(*two_ranks(f"{bench.cli} run --discard-clean -- {app} {mode}"), GPULEAK_ALONE=alone,
                      XDG_CACHE_HOME=bench.folder)
    assert says in done.stderr and len(folders(bench)) == kept, done.stderr
    assert all((folder / ".gitignore").read_text() == "*\n" for folder in folders(bench))
