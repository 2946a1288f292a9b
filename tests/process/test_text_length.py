"""A failing test's report names the line and the remedy on one screen."""

from python_support import install_torch
from test_python_package import run_pytest

SUITE = """
    import torch
    CACHE = []
    def linear(): return torch.Tensor()
    def block():
        first = linear()
        return first, linear()
    def test_forward():
        CACHE.append(block())
        CACHE.append(block())
"""


def test_a_failure_has_one_stack_and_the_closing_report_none(bench):
    install_torch(bench)
    done = run_pytest(bench, SUITE, "--gpuleak")
    assert done.returncode == 1
    for text in (done.stdout, done.stderr):
        assert "--> test_suite.py:4 in linear" in text and "held by CACHE" in text and "help: clear it" in text
    assert done.stdout.count("allocated by") == 1 and "and by 3 other paths" in done.stdout
    assert "allocated by" not in done.stderr and "`gpuleak report` shows them" in done.stderr
    assert bench.gpuleak("report").stdout.count("allocated by") == 1
    assert bench.gpuleak("report", "--no-stacks", "--full-stacks").stdout.count("allocated by") == 4
