"""Debug information that not every libdw can read: either the lines are there, or the report says why not."""

import ctypes
import shutil

import pytest

PROGRAM = """
void* p;
static inline __attribute__((always_inline)) void inner() { MUST(cudaMalloc(&p, 4096)); }
int main() {
  inner();  // outer
}
"""


def elfutils_release():
    version = ctypes.CDLL("libdw.so.1").dwfl_version
    version.restype = ctypes.c_char_p
    return int(version(None).split(b".")[1])


def text_of(bench, app):
    """The report, and whether it has the line that calls the inlined function."""
    text = bench.gpuleak("run", "--", app).stderr
    assert "error[leak]" in text and "with -g" not in text
    return text, f"app.cpp:{bench.line_of('// outer')} in main" in text


@pytest.mark.parametrize("separate", [False, True])
def test_sections_that_are_compressed_with_zstd(bench, separate):
    app = bench.compile(PROGRAM)
    debug = bench.folder / "app.debug" if separate else app
    if separate:
        assert bench.bare("sh", "-c", "objcopy --only-keep-debug app app.debug && strip -g app").returncode == 0
    if bench.bare("objcopy", "--compress-debug-sections=zstd", debug).returncode != 0:
        pytest.skip("needs an objcopy with zstd")
    text, has_lines = text_of(bench, app)
    assert has_lines != ("compressed with zstd" in text)
    assert bench.bare("objcopy", "--decompress-debug-sections", debug).returncode == 0
    text, has_lines = text_of(bench, app)
    assert has_lines and "zstd" not in text


@pytest.mark.skipif(not shutil.which("dwp"), reason="needs dwp")
def test_split_debug_information(bench):
    app = bench.compile(PROGRAM, flags=["-gdwarf-4", "-gsplit-dwarf"])
    text, has_lines = text_of(bench, app)
    assert has_lines and "are missing" not in text

    [part] = bench.folder.glob("*.dwo")
    assert bench.bare("dwp", "-o", "app.dwp", part).returncode == 0
    part.unlink()
    text, has_lines = text_of(bench, app)
    assert has_lines != ("app.dwp is of another build, or libdw is older" in text)
    assert has_lines or elfutils_release() < 191

    (bench.folder / "app.dwp").unlink()
    text, has_lines = text_of(bench, app)
    assert not has_lines and "the .dwo files of app cannot be read" in text


def test_a_binary_that_is_gone_is_not_called_stripped(bench):
    app = bench.compile(PROGRAM)
    bench.record(app)
    app.unlink()
    text = bench.gpuleak("report", bench.reports).stdout
    assert "app is unreadable or has changed" in text and "with -g" not in text


def test_the_c_library_has_names_and_no_lines_even_with_its_debug_package(bench):
    bench.record(bench.compile("int main() { void* memory; MUST(cudaMalloc(&memory, 256)); }"))
    [leak] = bench.faults()
    frames = [frame for frame in leak["stacks"]["acquired"] if frame["module"].startswith("libc.so")]
    assert any("__libc_start_main" in frame["function"] for frame in frames)
    assert {frame["line"] for frame in frames} == {0}
