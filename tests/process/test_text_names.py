"""Names and stacks of Rust, coroutines and Fortran modules, as the report shows them."""

import re

import pytest
from sites_support import Project, errors

RUST = """
extern "C" {
    fn cudaMalloc(address: *mut usize, bytes: usize) -> i32;
}
trait Fill { fn fill(&mut self); }
impl Fill for Vec<usize> {
    #[inline(never)]
    fn fill(&mut self) { assert!(unsafe { cudaMalloc(&mut self[0], 2048) } == 0); }
}
fn main() {
    let mut cells: Vec<usize> = (0..2).map(|_| { let mut p = 0; unsafe { cudaMalloc(&mut p, 512) }; p }).collect();
    cells.fill();
    std::thread::spawn(|| { let mut p = 0; assert!(unsafe { cudaMalloc(&mut p, 256) } == 0); }).join().unwrap();
}
"""
COROUTINE = """
#include <cuda_runtime_api.h>
#include <coroutine>
struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};
namespace io {
Task load(int bytes) {
  void* p;
  cudaMalloc(&p, bytes);
  co_return;
}
}
int main() { io::load(4096); }
"""


@pytest.fixture
def project(bench):
    return Project(bench)


def stacks_of(project, app):
    """The functions in each finding's stack."""
    text = project.bench.gpuleak("run", "--", app).stderr
    return [re.findall(r"[:+]\w+ in (.*)", block.partition("allocated by")[2]) for block in text.split("\n\n")[:-1]]


@pytest.mark.parametrize("debug", ["-Cdebuginfo=2", "-Cdebuginfo=0"])
@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust_has_only_its_own_frames_and_no_hashes(project, debug, mangling):
    (project.top / "cells.rs").write_text(RUST)
    method, closure, thread = stacks_of(project, project.build("cells.rs", debug, *mangling))
    assert re.fullmatch(r"<alloc::vec::Vec(<usize>)? as cells::Fill>::fill", method[0])
    assert method[1:] == ["cells::main"]
    assert closure == ["cells::main::{closure}", "cells::main"]
    assert thread == ["cells::main::{closure}"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_a_coroutine_has_its_own_name(project, compiler, debug):
    (project.top / "task.cpp").write_text(COROUTINE)
    [stack] = stacks_of(project, project.build("task.cpp", "-std=c++20", debug, compiler=compiler))
    assert set(stack[:-1]) == {"io::load(int)"} and stack[-1] == "main"


@pytest.mark.parametrize("debug, old", [("-g", "setup"), ("-g0", "__solver_MOD_setup")])
def test_a_fortran_procedure_has_its_module_and_rules_take_either_spelling(project, debug, old):
    app = project.build("solver.f90", debug)
    assert stacks_of(project, app)[0][0] == "solver::setup"
    for name in (old, "solver::setup"):
        (project.top / "known.supp").write_text(f"leak:^{name}$\n")
        [hidden] = project.check("--suppressions", "known.supp", "--", app)[1]["suppressed"]
        assert (hidden["site"]["function"], hidden["site"]["display_name"]) == (old, "solver::setup")
        sites = [finding["site"]["function"] for finding in errors(project.check("--wrapper", name, "--", app)[1])]
        assert len(sites) == 2 and old not in sites


def test_a_rule_with_rusts_hash_still_matches(project):
    app = project.build("pool.rs")
    functions = [finding["site"]["function"] for finding in errors(project.check("--", app)[1])]
    (project.top / "old.supp").write_text("".join(f"leak:^{function}$\n" for function in functions))
    status, report = project.check("--suppressions", "old.supp", "--", app)
    assert (status, len(report["suppressed"])) == (0, 2)
    assert {finding["site"]["display_name"] for finding in report["suppressed"]} == {"pool::setup",
                                                                                     "pool::main::{closure}"}
