"""Growth is judged by the work that a program does, or by the steps that it marks."""

import pytest
from views_support import MIB, clock, of_kind

PROGRAM = """
    #include <gpuleak.h>
    #include <deque>
    #include <future>
    #include <thread>
    extern "C" void skip_seconds(int);
    std::deque<void*> kept;
    void* weights;
    int pace;
    void work(int calls = 1) {
      for (int call = 0; call < calls; ++call) MUST(cudaMemset(weights, 0, 16));
      skip_seconds(pace);
    }
    void release(size_t but = 0) {
      for (; kept.size() > but; kept.pop_front()) MUST(cudaFree(kept.front()));
    }
    #define KEEP(bytes) MUST(cudaMalloc(&kept.emplace_back(), bytes))
    #define FILL() MUST(cudaMemset(kept.back(), 0, 16))
    #define TIMES(count) for (int step = 0; step < count; ++step)
    void team(int size = 16) {
      if (size != 0) std::thread([=] { KEEP(16 * MiB); work(); team(size - 1); }).join();
    }
    int main(int, char** words) {
      pace = std::atoi(words[1]);
      MUST(cudaMalloc(&weights, MiB));
      work();
      %s
      release();
      MUST(cudaFree(weights));
    }"""
# Each with the MiB that it grows to, and a twin that is silent.
SHAPES = {
    "few-large-steps": (512, "TIMES(8) { KEEP(64 * MiB); work(); }", "TIMES(8) { KEEP(MiB); work(); }"),
    "then-an-evaluation": (400, "TIMES(200) { KEEP(2 * MiB); work(4); } TIMES(20000) work();",
                           "TIMES(200) { KEEP(2 * MiB); work(4); } release(); TIMES(20000) work();"),
    "then-idle": (40, "TIMES(40) { KEEP(MiB); work(); } skip_seconds(100000); MUST(cudaDeviceSynchronize());",
                  "TIMES(40) { KEEP(MiB); work(); } TIMES(400) work();"),
    "not-a-set-up": (300, "TIMES(300) { KEEP(MiB); FILL(); work(); } work(20);",
                     "TIMES(300) { KEEP(MiB); FILL(); skip_seconds(pace); } work(20);"),
    "not-a-cache": (300, "TIMES(300) { KEEP(MiB); work(4); }", "TIMES(300) { KEEP(MiB); release(150); work(4); }"),
    "once-an-epoch": (40, "TIMES(5) { TIMES(8) { KEEP(MiB); work(); } work(500); }",
                      "TIMES(2) { TIMES(20) { KEEP(MiB); work(); } work(500); }"),
    "not-a-later-answer": (300, "TIMES(2) TIMES(150) { KEEP(MiB); work(4); }",
                           "TIMES(2) { release(); TIMES(150) { KEEP(MiB); work(4); } }"),
    "only-sleeps": (300, "TIMES(300) { KEEP(MiB); skip_seconds(pace); }", "TIMES(300) KEEP(MiB);"),
    "marked-steps": (40, "TIMES(40) { KEEP(MiB); gpuleak_step(); }",
                     "TIMES(400) { KEEP(MiB); work(4); } TIMES(40) gpuleak_step();"),
    "across-marked-steps": (400, "TIMES(20) { TIMES(20) { KEEP(MiB); work(); } gpuleak_step(); }",
                            "TIMES(20) { release(); TIMES(20) { KEEP(MiB); work(); } gpuleak_step(); }"),
    "after-the-last-mark": (400, "TIMES(20) gpuleak_step(); TIMES(400) { KEEP(MiB); work(4); }",
                            "TIMES(400) { KEEP(MiB); gpuleak_step(); } release(); work();"),
    "large-steps-then-a-long-evaluation": (2048, "TIMES(8) { KEEP(256 * MiB); work(20); } TIMES(5000) work();",
                                           "TIMES(8) { KEEP(256 * MiB); FILL(); work(); } TIMES(5000) work();"),
    "late": (2000, "work(100000); TIMES(2000) { KEEP(MiB); work(); }",
             "work(100000); TIMES(30) { KEEP(MiB); work(); }"),
    "not-a-team": (256, "std::thread([] { TIMES(16) { KEEP(16 * MiB); work(); } }).join();", "team();"),
    "more-than-a-few-kib": (2, "TIMES(512) { KEEP(4096); work(); }", "TIMES(512) { KEEP(256); work(); }"),
}


def record(bench, body, paces=(0,)):
    clock(bench)
    app = bench.compile(PROGRAM % body, flags=["-lclock"])
    for pace in paces:
        bench.reports = bench.folder / f"reports{pace}"
        assert bench.record(app, pace).returncode == 0
        yield bench.report()


@pytest.mark.parametrize("grows", [True, False], ids=["grows", "twin"])
@pytest.mark.parametrize("name", SHAPES)
def test_the_verdict_is_the_same_at_any_speed(bench, name, grows):
    mebibytes, growing, twin = SHAPES[name]
    for _ in record(bench, growing if grows else twin, paces=(0, 1, 10)):
        assert [(one["kind"], one["bytes"]) for one in bench.faults()] == [("growth", mebibytes * MIB)] * grows


@pytest.mark.parametrize("last, grows", [("", True), ("TIMES(50) { KEEP(16); FILL(); }", True), ("work(50);", False)],
                         ids=["ends", "sets-up", "works"])
def test_a_thread_that_outlives_the_clean_up_matters_only_if_it_works(bench, last, grows):
    list(record(bench, f"""
        TIMES(200) {{ KEEP(MiB); work(100); }}
        std::promise<void> worked, released;
        std::thread helper([&] {{ work(5); worked.set_value(); released.get_future().wait(); {last} }});
        worked.get_future().wait();
        release();
        released.set_value();
        helper.join();"""))
    assert [one["bytes"] for one in bench.faults()] == [200 * MIB] * grows


def test_a_few_kib_are_a_note(bench):
    [report] = record(bench, "TIMES(200) { KEEP(512); work(); }")
    assert [(one["severity"], one["bytes"]) for one in of_kind(report, "growth")] == [("note", 200 * 512)]
    assert bench.gpuleak("report", "--fail-on", "growth", bench.reports).returncode == 0


def test_marked_steps_are_counted(bench):
    [report] = record(bench, "TIMES(50) { gpuleak_step(); TIMES(3) { KEEP(MiB); work(); } }")
    [finding] = of_kind(report, "growth")
    assert (finding["growth"]["steps"], finding["growth"]["steps_marked"]) == (50, True)
    assert "it grew over 50 marked steps" in bench.gpuleak("report", bench.reports).stdout


def test_without_the_checks_of_order_a_set_up_is_still_one(bench):
    clock(bench)
    app = bench.compile(PROGRAM % "TIMES(16) { KEEP(4 * MiB); FILL(); } work(5);", flags=["-lclock"])
    bench.record(app, 0, GPULEAK_ORDER=0)
    assert bench.faults() == []


@pytest.mark.parametrize("between, sizes", [("", [600]), ("work(4); }\nTIMES(200) {", [400, 200])],
                         ids=["together", "in-turn"])
def test_sites_that_grow_together_are_one_finding(bench, between, sizes):
    list(record(bench, f"TIMES(200) {{ KEEP(MiB);\n{between} KEEP(2 * MiB); work(4); }}"))
    faults = bench.faults()
    assert [one["bytes"] // MIB for one in faults] == sizes
    assert faults[0]["site"]["line"] == bench.line_of("KEEP(2 * MiB)")


def test_one_more_site_that_grows_with_a_known_one_fails_the_baseline(bench):
    body = """std::deque<cudaStream_t> streams;
        TIMES(200) {
          KEEP(MiB);
          if (pace != 0) MUST(cudaStreamCreate(&streams.emplace_back()));
          work(4);
        }
        for (cudaStream_t stream : streams) MUST(cudaStreamDestroy(stream));"""
    for report in record(bench, body, paces=(0, 1)):
        assert len(of_kind(report, "growth")) == 1
    bench.gpuleak("report", "-o", "known.json", "reports0")
    gate = ["report", "--fail-on", "warning", "--baseline", "known.json"]
    assert [bench.gpuleak(*gate, folder).returncode for folder in ("reports0", "reports1")] == [0, 23]


@pytest.mark.parametrize("name, is_fault", [("libcublasLt.so.13", False), ("libmine.so", True)])
def test_a_library_may_load_its_modules_lazily(bench, name, is_fault):
    bench.compile('extern "C" void load(CUmodule* module) { MUST(cuModuleLoadData(module, kModule)); }', name,
                  runtime=None, shared=True)
    clock(bench)
    body = "CUmodule all[200]; TIMES(200) { load(&all[step]); work(4); } for (auto one : all) cuModuleUnload(one);"
    app = bench.compile('extern "C" void load(CUmodule*);' + PROGRAM % body, flags=["-lclock", bench.folder / name])
    bench.record(app, 0)
    assert [(one["kind"], one["resource"]) for one in bench.faults()] == [("growth", "module")] * is_fault


def test_each_line_of_a_group_keeps_its_own_place_in_baselines_and_suppressions(bench):
    list(record(bench, "TIMES(200) { KEEP(MiB);\nKEEP(2 * MiB);\nKEEP(4 * MiB); work(4); }"))
    gate = ["report", "--fail-on", "warning", bench.reports]
    bench.gpuleak(*gate, "-o", "known.json")
    assert bench.gpuleak(*gate, "--baseline", "known.json").returncode == 0
    assert bench.gpuleak("report", "known.json").stdout == bench.gpuleak("report", bench.reports).stdout

    bench.gpuleak(*gate, "--gen-suppressions", "all.supp")
    assert bench.gpuleak(*gate, "--suppressions", "all.supp").returncode == 0
    [largest] = [line for line in bench.report()["growing_lines"] if line["bytes"] == 800 * MIB]
    (bench.folder / "one.supp").write_text(f"growth:id={largest['id']}\n")
    assert [one["bytes"] for one in bench.faults("--suppressions", "one.supp")] == [600 * MIB]
