"""The man page and the docs say what the tables of commands, options, formats and variables say."""

import re
import shutil

import pytest
from conftest import Bench

PAGES = ("packaging/gpuleak.1.in", "docs/cli.md", "docs/ci.md", "docs/recording.md")
PART = re.compile(r'^((?:<!--|\.\\") begin .*\n)(?:.*\n)*?((?:<!--|\.\\") end )', re.MULTILINE)


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_up_to_date(bench, name):
    committed = (bench.root / name).read_text()
    emptied, parts = PART.subn(r"\1\2", committed)
    assert parts > 0
    (bench.folder / "page").write_text(emptied)
    assert bench.gpuleak("fill-pages", "page").returncode == 0
    assert (bench.folder / "page").read_text() == committed, f"run: {bench.cli} fill-pages docs/*.md packaging/*.in"


def test_a_page_without_a_whole_part_is_left_alone(bench):
    plain = shutil.copy(bench.root / "LICENSE", bench.folder)
    (bench.folder / "open.md").write_text("<!-- begin options -->\ntext\n")
    done = bench.gpuleak("fill-pages", plain, "open.md")
    assert done.returncode == 2 and "open.md" in done.stderr and "<!-- end options -->" in done.stderr
    assert (bench.folder / "open.md").read_text().endswith("text\n")
    assert (bench.folder / "LICENSE").read_text() == (bench.root / "LICENSE").read_text()


def test_each_variable_is_named_once_and_listed():
    sources = [path for folder in ("interpose", "report") for path in (Bench.root / folder).rglob("*")
               if path.suffix in (".h", ".cpp")]
    names = [(path.name, name) for path in sources for name in re.findall(r'"(GPULEAK_[A-Z_]+)"', path.read_text())]
    assert {file for file, _ in names} == {"variables.h"}
    listed = (Bench.root / "docs/recording.md").read_text()
    assert [name for _, name in names if not re.search(f"`{name}[`=]", listed)] == [], "add it to variable::kAll"
