"""The schema, the man page and the docs say what the code's tables say."""

import re
import shutil

import pytest
from conftest import Bench

FILL_PAGES = Bench.build / "report/reference/fill_pages"
PART = re.compile(r'^((?:<!--|\.\\") begin .*\n)(?:.*\n)*?((?:<!--|\.\\") end )', re.MULTILINE)
PAGES = ("packaging/gpuleak.1.in", "docs/ci.md", "docs/cli.md", "docs/kinds.md", "docs/recording.md",
         "report/data/report.schema.json")


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_up_to_date(bench, name):
    committed = bench.root / name
    emptied = "" if name.endswith(".json") else PART.sub(r"\1\2", committed.read_text())
    assert emptied != committed.read_text()
    (bench.folder / committed.name).write_text(emptied)
    assert bench.bare(FILL_PAGES, committed.name).returncode == 0
    assert (bench.folder / committed.name).read_text() == committed.read_text(), "run scripts/update_docs"


def test_a_page_without_a_whole_part_is_left_alone(bench):
    plain = shutil.copy(bench.root / "LICENSE", bench.folder)
    (bench.folder / "open.md").write_text("<!-- begin options -->\ntext\n")
    done = bench.bare(FILL_PAGES, plain, "open.md")
    assert done.returncode == 2 and "open.md" in done.stderr and "<!-- end options -->" in done.stderr
    assert (bench.folder / "open.md").read_text().endswith("text\n")
    assert (bench.folder / "LICENSE").read_text() == (bench.root / "LICENSE").read_text()


def test_each_kind_has_its_section():
    page = (Bench.root / "docs/kinds.md").read_text()
    kinds = re.findall(r"^\| \[`([a-z-]+)`\]", page, re.MULTILINE)
    assert "leak" in kinds and [kind for kind in kinds if f"\n## {kind}\n" not in page] == []


def test_each_variable_is_named_once_and_listed():
    sources = [path for folder in ("interpose", "report") for path in (Bench.root / folder).rglob("*")
               if path.suffix in (".h", ".cpp")]
    names = [(path.name, name) for path in sources for name in re.findall(r'"(GPULEAK_[A-Z_]+)"', path.read_text())]
    assert {file for file, _ in names} == {"variables.h"}
    listed = (Bench.root / "docs/recording.md").read_text()
    assert [name for _, name in names if not re.search(f"`{name}[`=]", listed)] == [], "add it to variable::kAll"
