"""The project's own linters, on small trees with planted faults."""

import json
import re
import shutil
import sys

import pytest

needs_tidy = pytest.mark.skipif(not shutil.which("clang-tidy"), reason="needs clang-tidy")

TREE = {
    "interpose/layers.txt": "# lowest first\nmodel  # no CUDA\n\nhooks\n",
    "interpose/model/a.h": '#include <vector>\n#include "report/format/a.h"\n',
    "interpose/hooks/a.h": '#include <cuda.h>\n#include "interpose/model/a.h"\n',
    "interpose/hooks/late/a.cpp": '#include <cudaTypedefs.h>\n#include "interpose/hooks/a.h"\n',
    "report/layers.txt": "format\noutput/text\noutput\n",
    "report/format/a.h": "",
    "report/output/text/a.h": '#include "report/format/a.h"\n',
    "report/output/a.h": '#include "report/output/text/a.h"\n',
    "report/data/list.ini": "",
    "tests/a.h": "",
}


def write(bench, files):
    for name, text in files.items():
        (bench.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (bench.folder / name).write_text(text)


def layers(bench, files):
    write(bench, TREE | files)
    return bench.bare(sys.executable, bench.root / "scripts/lib/layers.py")


def test_includes_that_point_down_pass(bench):
    done = layers(bench, {})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("folder, included, remedy", [
    ("interpose/model", '"interpose/hooks/a.h"', "down to interpose/model"),
    ("interpose/model", '"../hooks/a.h"', "down to interpose/model"),
    ("interpose/model", "<interpose/hooks/a.h>", "down to interpose/model"),
    ("report/output/text", '"report/output/a.h"', "down to report/output/text"),
    ("interpose/hooks", '"report/output/a.h"', "to report/format"),
    ("report/output", '"interpose/model/a.h"', "to report/format"),
    ("report/output", '"tests/a.h"', "may include only itself"),
    ("interpose/model", "<cuda_runtime_api.h>", "only interpose/hooks"),
    ("report/output", '"cuda.h"', "only interpose/hooks")])
def test_a_forbidden_include_is_named_with_its_remedy(bench, folder, included, remedy):
    done = layers(bench, {f"{folder}/b.cpp": f"#include <string>\n#include {included}\n"})
    [line] = done.stdout.splitlines()
    assert done.returncode == 1 and line.startswith(f"{folder}/b.cpp:2: ") and remedy in line


def test_a_source_folder_must_be_listed(bench):
    done = layers(bench, {"report/new/a.cpp": ""})
    assert done.returncode == 1 and done.stdout.startswith("report/new/a.cpp:1: report/new is not in report/layers.txt")


SOURCES = {
    "report/shared.h": "#pragma once\nnamespace lib {\nint helper();\n}\nvoid divide(int by);\n",
    "report/a.cpp": '#include "report/shared.h"\nint first() { return 1; }\n',
    "report/b.cpp": '#include "report/shared.h"\nint second() { return 2; }\n',
    "report/c.cpp": '#include "report/shared.h"\nusing lib::helper;\nvoid third() { helper(); divide(1); }\n',
}


def tidy(bench, files, *options):
    """The sources are compiled as Meson would: as one unity file, with a precompiled header of GCC's."""
    sources = [name for name in SOURCES if name.endswith(".cpp")]
    command = "ccache c++ -I.. -Ilib.p -std=c++20 -Wall -Werror -fpch-preprocess -include pch.h -MD -o a.o -c a.cpp"
    write(bench, SOURCES | files | {
        ".clang-tidy": (bench.root / ".clang-tidy").read_text(),
        "build/lib.p/pch.h.gch": "not for Clang",
        "build/lib.p/lib-unity0.cpp": "".join(f"#include<{bench.folder}/build/../{name}>\n" for name in sources),
        "build/compile_commands.json": json.dumps([{"file": "lib.p/lib-unity0.cpp", "command": command}])})
    done = bench.bare(sys.executable, bench.root / "scripts/lib/tidy.py", "build", bench.cuda, *sources, *options)
    assert done.stderr == "" and (done.returncode == 0) == ("rejected 0 of" in done.stdout)
    return done.stdout


@needs_tidy
def test_clean_files_are_checked_together_and_once(bench):
    assert "rejected 0 of 3 files (groups: 1, unchanged since they last passed: 0)" in tidy(bench, {})
    assert "rejected 0 of 3 files (groups: 0, unchanged since they last passed: 3)" in tidy(bench, {})


@needs_tidy
@pytest.mark.parametrize("file, fault, check", [
    ("b.cpp", "bool same(int x) { return x == x; }", "misc-redundant-expression"),
    ("b.cpp", "int crash() { int* none = nullptr; return *none; }", "clang-analyzer-core.NullDereference"),
    ("b.cpp", "void lose() { int* lost = new int; *lost = 1; }", "clang-analyzer-cplusplus.NewDeleteLeaks"),
    # The only caller, in the next file, passes 1.
    ("b.cpp", "int kept; void divide(int by) { if (!by) kept = 9 / by; }", "clang-analyzer-core.DivideZero"),
    # The next file does use this name.
    ("b.cpp", "using lib::helper;", "misc-unused-using-decls"),
    ("b.cpp", '#include "report/shared.h"', "readability-duplicate-include"),
    ("shared.h", "int defined_here = 1;", "misc-definitions-in-headers")])
def test_a_fault_is_found_in_a_group_and_after_a_pass(bench, file, fault, check):
    name = f"report/{file}"
    faulty = {name: f"{SOURCES[name]}{fault}\n"}
    wanted = rf"{name}:{faulty[name].count(chr(10))}:\d+: error: .*\[{check}"
    in_a_group = tidy(bench, faulty)
    assert re.search(wanted, in_a_group) and "groups: 1," in in_a_group
    assert "rejected 0 of" in tidy(bench, {})
    assert re.search(wanted, tidy(bench, faulty))


@needs_tidy
def test_files_that_clash_only_when_joined_pass(bench):
    clash = "namespace { int twice() { return 2; } }\nint %s() { return twice(); }\n"
    assert "rejected 0 of 3" in tidy(bench, {"report/a.cpp": clash % "first", "report/b.cpp": clash % "second"})
    assert "unchanged since they last passed: 3" in tidy(bench, {"report/a.cpp": clash % "first",
                                                                 "report/b.cpp": clash % "second"})


@needs_tidy
def test_a_change_selects_the_file_or_those_that_include_it(bench):
    assert "of 1 files" in tidy(bench, {}, "--changed", "report/a.cpp")
    assert "of 2 files" in tidy(bench, {"report/a.cpp": "\n"}, "--changed", "report/shared.h")
