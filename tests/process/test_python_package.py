"""The package's functions and its pytest plugin. owning_torch.py stands in for PyTorch."""

import json
import sys
import textwrap

import pytest
from python_support import install, install_torch, run, with_package, write_script
from test_python_frames import python  # noqa: F401
from views_support import MIB, clock, faults_of

PYTEST = (sys.executable, "-m", "pytest", "-p", "gpuleak.pytest_plugin", "-p", "no:cacheprovider", "-q")
SUITE = """
    import os, pytest, torch
    CACHE = []
    @pytest.mark.parametrize("case", range(4))
    def test_forward(case):
        out = torch.Tensor()
        if case == 2 and os.environ.get("PLANT"):
            CACHE.append(out)
"""
CUDA = """
    import ctypes
    runtime = ctypes.CDLL("libcudart.so")
    def malloc():
        address = ctypes.c_void_p()
        assert runtime.cudaMalloc(ctypes.byref(address), ctypes.c_size_t(4096)) == 0
        return address
"""


@pytest.fixture(autouse=True)
def torch(bench):
    install_torch(bench)


def output_of(bench, source, interpreter=sys.executable, options=("--pools",), **variables):
    write_script(bench, "import gpuleak, torch\n" + textwrap.dedent(source))
    report, output = run(bench, interpreter, options=options, status=[0], **variables)
    assert faults_of(report) == []
    return output


def test_a_check_fails_on_what_is_left_and_on_nothing_else(bench, python):  # noqa: F811
    output = output_of(bench, """
        def main():
            kept = [torch.Tensor()]
            with gpuleak.check() as clean:
                torch.Tensor()
            print(clean)
            try:
                with gpuleak.check("filling"):
                    kept.append(torch.Tensor())
            except gpuleak.LeakError as error:
                [finding] = error.report.findings
                print(finding["tests"], finding["bytes"], finding["site"]["source"].strip())
                print(error)
        main()
        """, python)
    assert output.startswith(f"No errors in 1 process.\n['filling'] {4 * MIB} kept.append(torch.Tensor())\n"
                             "error[leak]: 1 tensor (4.0 MiB) left behind\n")
    assert "= held by kept (a list of 2) in main() of train.py\n" in output


@pytest.mark.parametrize("arguments, outcome", [
    ("limit='5MiB'", "passed"), ("limit=4096", "LeakError"), ("limit='much'", "NoVerdictError"),
    ("options=['--suppressions', 'known.supp']", "passed"), ("options=['--suppressions', 'missing']", "NoVerdictError"),
    ("options='--notes'", "TypeError")])
def test_a_checks_settings_are_the_commands(bench, arguments, outcome):
    (bench.folder / "known.supp").write_text("leak:train.py\n")
    assert output_of(bench, f"""
        try:
            with gpuleak.check({arguments}):
                left = torch.Tensor()
            print("passed")
        except Exception as error:
            print(type(error).__name__)
        """) == f"{outcome}\n"


def test_a_check_in_one_rank_does_not_miss_the_others(bench):
    write_script(bench, "import gpuleak, torch\nwith gpuleak.check(): pass\nprint(len(gpuleak.snapshot()) > 0)")
    done = bench.record(sys.executable, "train.py", **with_package(bench), GPULEAK_POOLS=1, OMPI_COMM_WORLD_RANK=1,
                        OMPI_COMM_WORLD_SIZE=4, LD_PRELOAD=f"{bench.library}:{clock(bench)}")
    assert (done.returncode, done.stdout) == (0, "True\n"), done.stderr


def test_a_check_works_while_subprocess_is_mocked(bench):
    assert output_of(bench, """
        from unittest import mock
        with mock.patch("subprocess.run"), mock.patch("subprocess.Popen"), gpuleak.check() as check:
            torch.Tensor()
        print(check.report.failed)
        """) == "False\n"


def test_a_blocks_own_exception_is_passed_on(bench):
    assert output_of(bench, """
        try:
            with gpuleak.check():
                left = torch.Tensor()
                raise KeyError("own")
        except KeyError as error:
            print(error)
        """) == "'own'\n"


def test_a_check_warns_of_a_pool_that_it_cannot_see_into(bench):
    install(bench, "jax", CUDA + "    malloc()\n")
    assert "in JAX's pool was not checked" in output_of(bench, """
        import jax, warnings
        with warnings.catch_warnings(record=True) as caught, gpuleak.check():
            pass
        print(caught[0].message)
        """)


@pytest.mark.parametrize("start, cause", [([], "is not loaded"), (["run", "--allow-no-cuda", "--"], "without --pools")])
def test_without_the_preload_a_check_says_how_to_start_it(bench, start, cause):
    for call in ("gpuleak.check()", "gpuleak.snapshot()"):
        command = [*([bench.cli, *start] if start else []), sys.executable, "-c", f"import gpuleak; {call}"]
        done = bench.bare(*command, **with_package(bench))
        assert done.returncode == 1 and "NotActiveError" in done.stderr
        assert cause in done.stderr and "gpuleak run --pools -- python" in done.stderr


def test_without_the_preload_marks_warn_once_and_do_nothing(bench):
    source = "import gpuleak\nfor _ in range(3): gpuleak.step()\nwith gpuleak.keep(): print(gpuleak.is_active())"
    done = bench.bare(sys.executable, "-c", source, **with_package(bench))
    assert (done.returncode, done.stdout, done.stderr.count("gpuleak run --pools")) == (0, "False\n", 2)


@pytest.mark.parametrize("keeping, grows", [("kept.append(torch.Tensor())", True),
                                            ("kept.append(torch.Tensor()); assert gpuleak.keep(kept) == 1", False),
                                            ("with gpuleak.keep(): kept.append(torch.Tensor())", False)])
def test_marked_steps_and_what_is_kept_on_purpose(bench, keeping, grows):
    write_script(bench, f"import gpuleak, torch\nkept = []\nfor _ in range(12):\n {keeping}\n gpuleak.step()\n"
                        "kept.clear()\n")
    report, _ = run(bench, sys.executable, options=["--pools"], status=[0])
    assert [(finding["kind"], finding["growth"]["steps_marked"], finding["held_by"].split()[0])
            for finding in faults_of(report)] == [("growth", True, "kept")] * grows


def test_snapshots_are_compared_by_line(bench):
    output = output_of(bench, """
        import json
        old = [torch.Tensor() for _ in range(3)]
        before = gpuleak.snapshot()
        new = {"<b>": [torch.Tensor(), torch.Tensor()]}
        old.pop()
        after = gpuleak.snapshot()
        before.save("before.json"), after.save("after.json")
        print(json.dumps([[(held.line, held.count, held.bytes) for held in after - before], repr(after - before),
                          (after - before)._repr_html_(), repr(after - after)]))
        """)
    lines, text, page, nothing = json.loads(output)
    assert lines == [[8, 2, 8 * MIB], [6, -1, -4 * MIB]] and nothing == "No line holds more or less than before."
    assert text.splitlines()[1].split()[:5] == ["+8.0", "MiB", "+2", "tensor", "train.py:8"]
    assert "new['<b>'] (a list of 2) in train.py" in text and "<b>" not in page and "&lt;b&gt;" in page
    assert "train.py:8" in bench.gpuleak("diff", "before.json", "after.json").stdout


def run_pytest(bench, suite, *arguments, start=PYTEST, **variables):
    (bench.folder / "test_suite.py").write_text(textwrap.dedent(suite))
    return bench.bare(*start, *arguments, **with_package(bench) | variables)


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_the_leaking_test_fails_with_its_holder(bench, workers):
    done = run_pytest(bench, SUITE, "--gpuleak", *workers)
    assert done.returncode == 0 and "4 passed" in done.stdout and "No errors" in done.stderr
    assert list(bench.folder.glob("gpuleak.*")) == []

    done = run_pytest(bench, SUITE, "--gpuleak", *workers, PLANT=1)
    assert done.returncode == 1 and "1 failed, 3 passed in" in done.stdout, done.stdout
    assert "FAILED test_suite.py::test_forward[2]" in done.stdout
    assert "held by CACHE (a list of 1) in test_suite.py" in done.stdout
    [bench.reports] = bench.folder.glob("gpuleak.*")
    [finding] = bench.faults()
    assert (finding["severity"], finding["bytes"], finding["tests"]) == ("error", 4 * MIB,
                                                                         ["test_suite.py::test_forward[2]"])


def test_without_the_flag_the_plugin_does_nothing(bench):
    suite = SUITE + "    @pytest.mark.gpuleak_allow\n    def test_bare(): assert 'LD_PRELOAD' not in os.environ\n"
    done = run_pytest(bench, suite, "--strict-markers", PLANT=1)
    assert (done.returncode, done.stderr) == (0, "") and "5 passed" in done.stdout
    assert run_pytest(bench, SUITE, start=(bench.cli, "run", "--pools", "--", *PYTEST), PLANT=1).returncode == 0
    assert run_pytest(bench, SUITE, "--gpuleak", "--collect-only").returncode == 0


def test_the_flag_and_options_can_stand_in_the_ini_file(bench):
    (bench.folder / "conftest.py").write_text("open('loaded', 'a').write('x')")
    (bench.folder / "pytest.ini").write_text("[pytest]\naddopts = --gpuleak\ngpuleak_options = --min-bytes 1MiB\n")
    assert run_pytest(bench, SUITE, PLANT=1).returncode == 1
    assert (bench.folder / "loaded").read_text() == "x"
    assert run_pytest(bench, SUITE, "--gpuleak-options=--min-bytes 1GiB", PLANT=1).returncode == 0
    for wrong, complaint in (("--no-such", "--no-such"), ("'open", "cannot be split")):
        done = run_pytest(bench, SUITE, f"--gpuleak-options={wrong}")
        assert done.returncode not in (0, 1) and complaint in done.stderr


def test_pytest_main_is_checked_and_its_program_runs_once(bench):
    source = f"import pytest; print('once', flush=True); pytest.main({[*PYTEST[3:], '--gpuleak']})"
    done = run_pytest(bench, SUITE, start=(sys.executable, "-c", source), PLANT=1)
    assert (done.returncode, done.stdout.count("once")) == (1, 1) and "held by CACHE" in done.stdout


def test_a_run_that_checks_nothing_does_not_pass(bench):
    done = run_pytest(bench, "def test_cpu(): pass", "--gpuleak")
    assert done.returncode == 2 and "--allow-no-cuda" in done.stderr
    assert run_pytest(bench, "def test_cpu(): pass", "--gpuleak", "--gpuleak-options=--allow-no-cuda").returncode == 0
    done = run_pytest(bench, SUITE, "--gpuleak", start=(bench.cli, "run", "--", *PYTEST))
    assert done.returncode == 4 and "without --pools" in done.stderr


def outcomes(bench, suite, *options):
    done = run_pytest(bench, suite, "--gpuleak", "-rA", *options)
    summary = (line.split() for line in done.stdout.partition("short test summary")[2].splitlines() if "::" in line)
    return {words[1].partition("::test_")[2]: words[0] for words in summary}, done


def test_cudas_own_resources_and_order_are_checked_too(bench):
    found, done = outcomes(bench, CUDA + """
    import pytest
    workspace = None
    def get_workspace():
        global workspace
        if workspace is None:
            workspace = malloc()
        return workspace
    def test_first_use(): get_workspace()
    def test_freed(): runtime.cudaFree(malloc())
    def test_leaked(): malloc()
    def test_stream(): runtime.cudaStreamCreate(ctypes.byref(ctypes.c_void_p()))
    @pytest.mark.gpuleak_allow
    def test_allowed(): malloc()
    @pytest.mark.gpuleak_allow
    def test_freed_twice():
        address = malloc()
        runtime.cudaFree(address), runtime.cudaFree(address)
    def test_after_those(): runtime.cudaFree(malloc())
    @pytest.mark.gpuleak_limit()
    def test_bad_marker(): pass
    """)
    assert {name for name, outcome in found.items() if outcome != "PASSED"} == {"leaked", "stream", "freed_twice",
                                                                                "bad_marker"}
    assert len(found) == 8 and "error[double-release]" in done.stdout and "needs one size" in done.stdout
    assert outcomes(bench, (bench.folder / "test_suite.py").read_text(), "-k", "first or allowed")[1].returncode == 0


def test_a_test_that_did_not_pass_keeps_its_own_outcome(bench):
    found, done = outcomes(bench, """
        import pytest, torch
        def test_fails():
            tensor = torch.Tensor()
            assert not tensor
        @pytest.mark.xfail
        def test_known():
            tensor = torch.Tensor()
            assert not tensor
        def test_next(): torch.Tensor()
        """)
    assert found == {"fails": "FAILED", "known": "XFAIL", "next": "PASSED"} and "left behind" not in done.stdout


def test_a_wider_fixture_that_is_asked_for_late_hides_no_leak(bench):
    found, done = outcomes(bench, """
        import pytest, torch
        KEPT, TABLES = [], []
        @pytest.fixture(scope="module")
        def tables():
            TABLES.append(torch.Tensor())
            return []
        def test_leaks(request):
            KEPT.append(torch.Tensor())
            request.getfixturevalue("tables")
        def test_fills_it(tables): tables.append(torch.Tensor())
        def test_last(): pass
        """)
    assert found == {"leaks": "FAILED", "fills_it": "PASSED", "last": "PASSED"} and "TABLES (" not in done.stdout


@pytest.mark.parametrize("options, outcome", [([], "PASSED"), (["--own my-models"], "FAILED"),
                                              (["--own my"], "PASSED")])
def test_what_a_package_holds_counts_once_it_is_owned(bench, options, outcome):
    install(bench, "my_models", "import torch\nHISTORY = []\ndef forward():\n HISTORY.append(torch.Tensor())\n")
    found, done = outcomes(bench, "import my_models\ndef test_it(): my_models.forward()",
                           *(f"--gpuleak-options={option}" for option in options))
    assert found == {"it": outcome}
    assert ("--> venv/lib/site-packages/my_models/__init__.py:4" in done.stdout) == (outcome == "FAILED")
