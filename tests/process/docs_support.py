"""Finds the sample outputs in the manual's pages, and makes them anew on the simulator.

    <!-- output of: COMMAND -->    above a fenced block, which holds all that COMMAND prints
    <!-- picture of: COMMAND -->   above a picture of the report.html that it writes; the caption ends on what it prints
    <!-- not output: WHAT -->      above any other fenced block that is not in one of INPUT_LANGUAGES

COMMAND is for bash. Each ./NAME in it is built from samples/NAME.cpp or tests/docs/NAME.cpp.
"""

import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("samples/*.md"), *ROOT.glob("docs/**/*.md")])
PROGRAM_FOLDERS = ("samples", "tests/docs")
INPUT_LANGUAGES = {"sh", "c", "cpp", "python", "cmake", "meson", "yaml", "ini"}

BLOCK = re.compile(r"^(?: *<!-- (?:output of: (?P<command>.+)|(?P<excuse>not output): .+) -->\n)?"
                   r" *(?P<fence>```+|~~~+)(?P<language>.*)\n(?P<text>(?:.*\n)*?) *(?P=fence)$", re.MULTILINE)
PICTURE = re.compile(r"(?:<!-- picture of: (?P<command>.+) -->\n)?!\[[^]:]*(?:: )?(?P<text>[^]]*)\]\((?P<file>.+?)\)")
PROMPT_OR_FINDING = re.compile(r"^ *(\$ |(error|warning|note)\[)", re.MULTILINE)


def unchecked_blocks(text):
    """The blocks that may be output, and name no command."""
    def is_input(block):
        return (block["excuse"] or block["language"] in INPUT_LANGUAGES) and not PROMPT_OR_FINDING.search(block["text"])

    return [block["text"] for block in BLOCK.finditer(text) if not block["command"] and not is_input(block)]


def with_text(match, text):
    return match.string[match.start():match.start("text")] + text + match.string[match.end("text"):match.end()]


class Examples:
    """Runs commands beside a copy of the programs' sources, so that reports give their paths as the checkout does."""

    def __init__(self, bench):
        self.bench = bench
        for folder in PROGRAM_FOLDERS:
            shutil.copytree(ROOT / folder, bench.folder / folder)

    def build(self, source, name, **options):
        if not (self.bench.folder / name).exists():
            self.bench.compile(source, name, **options)
        return self.bench.folder / name

    def build_library(self, name):
        return self.build(self.bench.folder / f"tests/docs/{name}.cpp", f"lib{name}.so", runtime=None, shared=True,
                          flags=["-g0"])

    def build_program(self, name):
        [source] = [path for folder in PROGRAM_FOLDERS for path in (self.bench.folder / folder).glob(f"{name}.cpp")]
        flags = ["-O0"]  # so that stacks are the same with every compiler
        if '#include "mpi.h"' in source.read_text():
            self.build_library("mpi")
            flags.append("-lmpi")
        self.build(source, name, flags=flags)

    def output_of(self, command):
        for name in re.findall(r"(?<!\S)\./(\w+)", command):
            self.build_program(name)
        environment = self.bench.environment(LD_PRELOAD=self.build_library("stopped_clock"), COLUMNS=None)
        environment["PATH"] = f"{self.bench.cli.parent}:{self.bench.folder}/tests/docs:{environment['PATH']}"
        done = self.bench.execute(["bash", "-c", command], environment, capture_output=False, stdin=subprocess.DEVNULL,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.stdout.strip(), f"no output from: {command}"
        return done.stdout.rstrip("\n")

    def renew_block(self, block):
        if not block["command"]:
            return block[0]
        prompt = f"$ {block['command']}\n" if block["text"].startswith("$ ") else ""
        return with_text(block, f"{prompt}{self.output_of(block['command'])}\n")

    def take_picture(self, file):
        self.bench.execute(["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--hide-scrollbars",
                            "--disable-background-networking", f"--user-data-dir={self.bench.folder}/chromium",
                            "--window-size=1280,1136", "--virtual-time-budget=2000", f"--screenshot={file}",
                            (self.bench.folder / "report.html").as_uri()], self.bench.environment(), check=True)

    def renew(self, page, take_pictures=False):
        """The page's text with real output. A picture is taken only if it is missing or its caption has changed."""
        def renew_picture(picture):
            if not picture["command"]:
                return picture[0]
            caption = self.output_of(picture["command"])
            file = page.parent / picture["file"]
            if take_pictures and (caption != picture["text"] or not file.exists()):
                self.take_picture(file)
            return with_text(picture, caption)

        return PICTURE.sub(renew_picture, BLOCK.sub(self.renew_block, page.read_text()))
