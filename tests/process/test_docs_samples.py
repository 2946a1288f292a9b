"""Every output that the manual shows is what a program in the repository really gives.

With GPULEAK_REWRITE_DOCS=1 the pages are rewritten from the real output. docs_support.py explains their comments.
"""

import os

import pytest
from docs_support import PAGES, PICTURE, ROOT, Examples, unchecked_blocks

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@each_page
def test_the_output_shown_is_the_real_one(bench, page):
    rewrite = os.environ.get("GPULEAK_REWRITE_DOCS") == "1"
    real = Examples(bench).renew(page, take_pictures=rewrite)
    if rewrite:
        page.write_text(real)
    assert page.read_text() == real, "if the new output is right, run scripts/update_docs"


@each_page
def test_every_output_names_its_command(page):
    assert unchecked_blocks(page.read_text()) == [], "put <!-- output of: COMMAND --> on the line above"


def test_every_picture_names_its_command_on_some_page():
    pictures = [((page.parent / picture["file"]).resolve(), picture["command"])
                for page in PAGES for picture in PICTURE.finditer(page.read_text())]
    made = {file for file, command in pictures if command}
    assert {file for file, _ in pictures} == made == set((ROOT / "docs/images").iterdir())


@pytest.mark.parametrize("text, unchecked", [
    ("```\nNo errors.\n```", True),
    ("<!-- output of: gpuleak report -->\n```\nNo errors.\n```", False),
    ("<!-- output of: gpuleak report -->\n\nAnd also:\n```\nNo errors.\n```", True),
    ("1. In a list:\n\n   ~~~json\n   {}\n   ~~~", True),
    ("```sh\ngpuleak report\n```\n\nProse.\n\n```sh\ngpuleak top\n```", False),
    ("```sh\n$ gpuleak report\nNo errors.\n```", True),
    ("<!-- not output: a diagram -->\n```\na -> b\n```", False),
    ("<!-- not output: a diagram -->\n```\nerror[leak]: 1 stream\n```", True),
])
def test_a_block_without_a_command_is_noticed(text, unchecked):
    assert bool(unchecked_blocks(text)) == unchecked


@pytest.mark.parametrize("shown", ["20 steps done\n", "21 steps done\n", ""])
def test_a_block_is_renewed_and_the_rest_is_kept(bench, shown):
    text = "Before.\n\n<!-- output of: ./leak -->\n```\n{}```\n\n```sh\n./leak\n```\n"
    page = bench.folder / "page.md"
    page.write_text(text.format(shown))
    assert Examples(bench).renew(page) == text.format("20 steps done\n")
