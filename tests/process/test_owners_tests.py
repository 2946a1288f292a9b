"""Findings name the test in which they happened: GoogleTest's, Catch2's, doctest's, or a scope of gpuleak.h."""

import re
import subprocess

import pytest
from junitparser import JUnitXml

LEAK = "[[gnu::noinline]] void leak(size_t bytes) { void* p; MUST(cudaMalloc(&p, bytes)); }\n"

GOOGLETEST = LEAK + """
#include <gtest/gtest.h>
#include <thread>
TEST(Grid, Leaks) { void* p; cudaMalloc(&p, 1); }
TEST(Grid, Clean) { void* p; cudaMalloc(&p, 2); cudaFree(p); }
TEST(Grid, FreesTwice) { void* p; cudaMalloc(&p, 3); cudaFree(p); cudaFree(p); }
TEST(Grid, InThread) { std::thread([] { void* p; cudaMalloc(&p, 4); }).join(); }

struct Solver : testing::TestWithParam<int> {
  void* p = nullptr;
  void SetUp() override { cudaMalloc(&p, 5); }
  void TearDown() override { cudaFree(p); }
};
TEST_P(Solver, Converges) { if (GetParam() == 64) p = nullptr; }
INSTANTIATE_TEST_SUITE_P(Sizes, Solver, testing::Values(16, 32, 64));

template <class T> struct Field : testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Field, Reals);
TYPED_TEST(Field, Fills) { void* p; cudaMalloc(&p, 6); if (sizeof(TypeParam) == 4) cudaFree(p); }

struct Shared : testing::Test {
  static void SetUpTestSuite() { leak(7); }
};
TEST_F(Shared, Uses) {}

TEST(Outcome, Passes) { leak(8); }
TEST(Outcome, Fails) { void* p; cudaMalloc(&p, 9); ASSERT_TRUE(getenv("FINE")); cudaFree(p); }
TEST(Outcome, Exits) { if (getenv("GIVE_UP")) leak(10), exit(1); }

void die() { leak(11); cudaStream_t s; cudaStreamCreate(&s); cudaStreamDestroy(s); cudaStreamSynchronize(s); abort(); }
TEST(StreamDeathTest, Dies) { EXPECT_DEATH(die(), ""); }
TEST(StreamDeathTest, Exits) { EXPECT_EXIT((leak(12), exit(0)), testing::ExitedWithCode(0), ""); }
TEST(StreamDeathTest, Forks) { cudaFree(nullptr); EXPECT_DEATH((cudaDeviceSynchronize(), abort()), ""); }
"""

CATCH2 = LEAK + """
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#include <gpuleak_catch2.h>
TEST_CASE("grid leaks") { SECTION("one") { void* p; cudaMalloc(&p, 1); } SECTION("two") {} }
TEST_CASE("grid <fails>") { void* p; cudaMalloc(&p, 2); REQUIRE(false); }
"""

DOCTEST = LEAK + """
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
#include <gpuleak_doctest.h>
TEST_CASE("grid leaks") { SUBCASE("one") { void* p; cudaMalloc(&p, 1); } SUBCASE("two") {} }
TEST_CASE("grid <fails>") { void* p; cudaMalloc(&p, 2); REQUIRE(false); }
"""


def need(source):
    header = re.search("#include <(.*)>", source)[1]
    if subprocess.run(["g++", "-E", "-xc++", "-include", header, "/dev/null"], capture_output=True).returncode != 0:
        pytest.skip(f"needs {header}")


@pytest.fixture(scope="module")
def googletest(module_bench):
    need(GOOGLETEST)
    return module_bench.compile(GOOGLETEST, flags=["-O0", "-lgtest", "-lgtest_main"])


def by_size(findings, field):
    return {finding["bytes"]: finding.get(field) for finding in findings}


def test_googletest_names_each_test(bench, googletest):
    assert bench.record(googletest, "--gtest_filter=-Outcome*:*Death*").returncode == 0
    found = bench.faults()
    assert by_size(found, "tests") == {
        1: ["Grid.Leaks"], 3: ["Grid.FreesTwice"], 4: ["Grid.InThread"], 5: ["Sizes/Solver.Converges/2"],
        6: ["Field/1.Fills"], 7: None}
    text = bench.gpuleak("report", bench.reports).stdout
    assert "in test Sizes/Solver.Converges/2 (GetParam() = 64)" in text
    assert "in test Field/1.Fills (TypeParam = double)" in text
    assert "testing::" not in text and "RUN_ALL_TESTS" not in text


def test_a_fixture_that_ends_in_its_call_still_names_the_test(bench):
    need(GOOGLETEST)
    bench.record(bench.compile("""
      #include <gtest/gtest.h>
      struct Grid : testing::Test { void* p; void SetUp() override { cudaMalloc(&p, 1); } };
      TEST_F(Grid, Leaks) {}""", flags=["-O2", "-lgtest", "-lgtest_main"]))
    text = bench.gpuleak("report", bench.reports).stdout
    assert "in test Grid.Leaks" in text and "-fno-optimize-sibling-calls" in text and "testing::" not in text
    # As for 0.1.0, the framework is the site in this baseline.
    (bench.folder / "own.ini").write_text("[GoogleTest]\nrole = application\n")
    bench.gpuleak("report", "--libraries", "own.ini", "-o", "known.json", bench.reports)
    assert "testing::" in bench.gpuleak("report", "known.json").stdout
    assert bench.report("--baseline", "known.json", status=[0])["fixed"] == []


def test_googletest_prints_as_it_does_bare(bench, googletest):
    command = [googletest, "--gtest_filter=Grid.*:Sizes*", "--gtest_print_time=0", "--gtest_repeat=2"]
    assert bench.record(*command).stdout == bench.bare(*command).stdout
    assert by_size(bench.faults(), "tests")[2] == ["Grid.Leaks"]


def test_a_failing_test_demotes_only_its_own_leaks(bench, googletest):
    assert bench.record(googletest, "--gtest_filter=Outcome.*").returncode == 1
    assert by_size(bench.faults(), "severity") == {8: "error", 9: "warning"}


def test_an_exit_in_the_middle_of_a_test_demotes_them_all(bench, googletest):
    assert bench.record(googletest, "--gtest_filter=Outcome.*", FINE=1, GIVE_UP=1).returncode == 1
    assert {finding["severity"] for finding in bench.faults()} == {"warning"}


@pytest.mark.parametrize("style", ["fast", "threadsafe"])
@pytest.mark.parametrize("also,status", [("", 0), (":Grid.Leaks", 23)])
def test_a_death_tests_child_fails_nothing(bench, googletest, style, also, status):
    done = bench.gpuleak("run", "--fail-on", "warning,unjudged", "--", googletest, f"--gtest_filter=*Death*{also}",
                         f"--gtest_death_test_style={style}")
    assert done.returncode == status, done.stderr
    assert "in death tests" in done.stderr


def test_junit_has_a_case_for_each_test(bench, googletest):
    bench.gpuleak("run", "-o", "out.xml", "--", googletest, "--gtest_filter=Grid.*:Shared.*")
    [suite] = JUnitXml.fromfile(str(bench.folder / "out.xml"))
    failed = {case.name: bool(case.result) for case in suite if case.classname.endswith("test")}
    assert failed == {"Grid.Leaks": True, "Grid.Clean": False, "Grid.FreesTwice": True, "Grid.InThread": True}
    assert suite.failures == 4


@pytest.mark.parametrize("source,space", [(CATCH2, "Catch::"), (DOCTEST, "doctest::")], ids=["catch2", "doctest"])
def test_one_include_names_the_test_cases(bench, source, space):
    need(source)
    app = bench.compile(source, flags=["-O0", "-Wall", "-Wextra", "-Werror"])
    assert bench.record(app).stdout == bench.bare(app).stdout
    assert [(f["tests"], f["severity"]) for f in bench.faults()] == [(["grid leaks"], "error"),
                                                                     (["grid <fails>"], "warning")]
    assert space not in bench.gpuleak("report", bench.reports).stdout


def test_scopes_nest_and_reach_other_threads(bench):
    bench.record(bench.compile(LEAK + """
      #include <gpuleak.h>
      #include <thread>
      int main() {
        gpuleak_scope_end(0);
        gpuleak_scope_begin("outer");
        leak(1);
        gpuleak_scope_begin("inner");
        std::thread(leak, 2).join();
        gpuleak_scope_end(0);
        leak(4);
        gpuleak_scope_end(0);
        leak(8);
      }"""))
    [finding] = bench.faults()
    assert finding["bytes"] == 15
    assert {share["name"]: share["bytes"] for share in finding["test_shares"]} == {"outer": 5, "outer/inner": 2}


def test_a_scopes_name_stays_text(bench):
    bench.record(bench.compile(LEAK + r"""
      #include <gpuleak.h>
      int main() { gpuleak_scope_begin("<b>\x1b[2J\xff\n::error::"); leak(1); gpuleak_scope_end(0); }"""))
    for form in ("text", "junit", "markdown", "github", "html"):
        shown = bench.gpuleak("report", "--format", form, bench.reports).stdout
        assert "2J" in shown and "\x1b" not in shown and "\n::error::" not in shown
        assert form not in ("junit", "html") or "<b>" not in shown
