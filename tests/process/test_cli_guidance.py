"""A command line that lacks its subcommand, or has a slip in it, and an output whose format is not clear."""

import pytest
from sites_support import STORED


@pytest.mark.parametrize("words, meant", [
    ("./app", "gpuleak run -- ./app"), ("python train.py", "gpuleak run -- python train.py"),
    ("-- ./app", "gpuleak run -- ./app"), ("--pools ./app -x", "gpuleak run --pools -- ./app -x"),
    ("-o top ./app", "gpuleak run -o top -- ./app"), ("--pools run ./app", "gpuleak run --pools ./app"),
    ("pytest -v", "gpuleak run -- pytest -v"), ("--pools --", "gpuleak run --pools -- PROGRAM"),
    ("rnu ./app", "gpuleak run ./app"), ("reprot", "gpuleak report"), ("doc", "gpuleak doctor"),
    ("RUN", "gpuleak run"), ("hlep", "gpuleak help"), ("version", "gpuleak --version"),
    ("srun ./app", "gpuleak run -- srun ./app"), ("./run", "gpuleak run -- ./run"),
    ("--notes bin", "gpuleak report --notes bin"), ("old.json", "gpuleak report old.json"),
    ("help reprot", "gpuleak help report"), ("help nothing", "gpuleak --help"),
    ("--pools", "belongs to run and memcheck; see gpuleak --help"), ("--no-such", "gpuleak --help")])
def test_a_wrong_start_points_to_the_right_one(bench, words, meant):
    (bench.folder / "bin").mkdir()
    (bench.folder / "bin/srun").touch(0o755)
    done = bench.gpuleak(*words.split(), PATH=bench.folder / "bin")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.endswith(f" {meant}\n")


@pytest.mark.parametrize("subcommand", [[], ["run"], ["memcheck"]])
def test_help_shows_the_help(bench, subcommand):
    done = bench.gpuleak("help", *subcommand)
    assert (done.returncode, done.stdout) == (0, bench.gpuleak(*subcommand, "--help").stdout)
    assert " ".join(["Usage: gpuleak", *subcommand]) in done.stdout


def test_an_unknown_extension_gives_text_and_a_warning(bench):
    done = bench.gpuleak("report", "-o", "out.htm", STORED / "grid.json")
    assert done.returncode == 23 and (bench.folder / "out.htm").read_text().startswith("error[")
    assert "warning: out.htm was written as text" in done.stderr and "--format" in done.stderr
    assert ".html" in done.stderr


@pytest.mark.parametrize("words", ["-o out.HTML", "-o out.txt", "-o out", "-o v1.2/out", "-o -", "-o /dev/stdout",
                                   "-o sink.log", "--format text -o out.htm", "--gen-suppressions -o out.rules"])
def test_a_clear_output_gives_no_warning(bench, words):
    (bench.folder / "sink.log").symlink_to("/dev/null")
    done = bench.gpuleak("report", STORED / "grid.json", *words.split())
    assert done.returncode == 23 and "warning" not in done.stderr
