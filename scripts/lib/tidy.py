"""Runs clang-tidy on every core. Run it in the root of the checkout.

Most of a file's cost is matching the standard headers, so files with the same flags are joined into one text. All of it
is then the main file, as the analyzer and some checks require. A file fails only if it also fails alone. A pass is
remembered in BUILD/tidy, by the contents of the file and of the project's headers, the flags and the configuration.
"""
import argparse
import bisect
import functools
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import includes

# Large enough to spread the cost of the headers, and small enough to keep every core busy.
GROUP_LINES = 4000
# Outputs, GCC's precompiled headers, and flags that Clang lacks.
UNWANTED_FLAGS = re.compile(r" -(o|c|MQ|MF|include|include-pch) \S+| -(MD|fpch-preprocess|mtls-dialect=\S+)(?!\S)"
                            r"| -f(no-)?(ipa-icf|shrink-wrap|schedule-insns2|gnu-unique)\b")
# A later file's use of a name would hide an unused declaration from this check, so it sees such files alone.
USING_CHECK = "misc-unused-using-decls"
USING_DECLARATION = re.compile(r"^\s*using (?!namespace\b)[^=;]+;", re.MULTILINE)
# clang-format indents nothing in a namespace, so a name outside functions and classes is on an unindented line.
OUTER_NAME = re.compile(r"^(?![#/\s}]|namespace\b|using [^=]+;)(?:template <.*?> )?(?:\[\[.*?\]\] )?"
                        r"(?:(?:struct|class|enum class) (\w+)|[^=({\n]*?[ *&](\w+) ?[=({;\[])", re.MULTILINE)
CONFIGURES_A_HEADER = re.compile(r"^#define.*^#include", re.MULTILINE | re.DOTALL)
DIAGNOSTIC = re.compile(r"^(\S+?):(\d+):\d+: error: .*$", re.MULTILINE)


@dataclass(frozen=True)
class Command:
    flags: tuple[str, ...]
    search_path: tuple[Path, ...]


@dataclass(frozen=True)
class Source:
    path: Path
    text: str
    command: Command
    configuration: str
    headers: frozenset[Path]

    @functools.cached_property
    def names(self) -> set[str]:
        return {type_name or other for type_name, other in OUTER_NAME.findall(self.text)}

    def can_join(self, other: "Source") -> bool:
        return ((self.command.flags, self.configuration) == (other.command.flags, other.configuration)
                and self.names.isdisjoint(other.names)
                and not CONFIGURES_A_HEADER.search(self.text) and not CONFIGURES_A_HEADER.search(other.text))


def relative(path: Path) -> Path:
    return Path(os.path.relpath(path))


def read_commands(build: Path) -> dict[Path, Command]:
    """One for each file, also for those that Meson compiles as part of a unity file."""
    commands: dict[Path, Command] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(UNWANTED_FLAGS.sub("", entry["command"]))
        words = list(itertools.dropwhile(lambda word: not word.startswith("-"), words))
        command = Command(tuple(word for word in words if not word.startswith("-I")),
                          tuple(relative(build / word[2:]) for word in words if word.startswith("-I")))
        file = build / entry["file"]
        parts = [build / part.name for part in includes.direct(file)] if "-unity" in file.name else [file]
        for part in parts:
            commands.setdefault(relative(part), command)
    return commands


def headers_of(file: Path, search_path: tuple[Path, ...]) -> frozenset[Path]:
    found: set[Path] = set()
    waiting = [file]
    while waiting:
        for include in includes.direct(waiting.pop()):
            header = include.file or includes.find(include.name, *search_path)
            if header and header not in found:
                found.add(header)
                waiting.append(header)
    return frozenset(found)


@functools.cache
def configuration_of(folder: Path) -> str:
    return subprocess.run(["clang-tidy", "--dump-config", folder / "any.cpp", "--"], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def read_sources(files: list[Path], build: Path, toolkit: Path) -> list[Source]:
    commands = read_commands(build)
    # For the files that the tests compile themselves.
    every = commands.values()
    defines = {flag.partition("=")[0]: flag for command in every for flag in command.flags if flag.startswith("-D")}
    default = Command(("-std=c++20", "-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers",
                       f"-idirafter{toolkit}/include", *sorted(defines.values())),
                      (Path(), Path("interpose/include"), relative(build)))
    chosen = {file: commands.get(file, default) for file in files}
    return [Source(file, file.read_text().rstrip("\n") + "\n", command, configuration_of(file.parent),
                   headers_of(file, command.search_path)) for file, command in chosen.items()]


def line_count(group: list[Source]) -> int:
    return sum(source.text.count("\n") for source in group)


def make_groups(sources: list[Source]) -> list[list[Source]]:
    groups: list[list[Source]] = []
    for source in sources:
        for group in groups:
            if line_count(group) < GROUP_LINES and all(map(source.can_join, group)):
                group.append(source)
                break
        else:
            groups.append([source])
    return sorted(groups, key=line_count, reverse=True)


def run(group: list[Source], *options: str) -> str:
    """Returns the complaints, which are empty for a pass."""
    with tempfile.TemporaryDirectory() as scratch:
        configuration, file = Path(scratch, "configuration"), group[0].path
        configuration.write_text(group[0].configuration)
        flags = [*group[0].command.flags,
                 *dict.fromkeys(f"-I{folder}" for source in group for folder in source.command.search_path)]
        if len(group) > 1:
            file = Path(scratch, "joined.cpp")
            # After any #define, readability-duplicate-include forgets the includes that it has seen.
            file.write_text("".join(f"{source.text}#define END_OF_A_FILE\n" for source in group))
            flags += dict.fromkeys(f"-iquote{source.path.parent}" for source in group)
            # Otherwise a function that another file calls would be analysed only with that caller's arguments.
            flags += ["-Xclang", "-analyzer-inlining-mode=all"]
        done = subprocess.run(["clang-tidy", "--quiet", f"--config-file={configuration}", *options, file, "--", *flags],
                              capture_output=True, text=True)
    return (done.stdout or done.stderr or f"clang-tidy ended with {done.returncode}\n") if done.returncode else ""


def suspects_in(group: list[Source], complaints: str) -> tuple[list[Source], bool]:
    """The files that the complaints point to, and whether the others have thereby passed."""
    last_lines = list(itertools.accumulate(line_count([source]) + 1 for source in group))
    diagnostics = list(DIAGNOSTIC.finditer(complaints))
    suspects, others_passed = [], bool(diagnostics) and "[clang-diagnostic-" not in complaints
    for diagnostic in diagnostics:
        file = relative(Path(diagnostic[1]))
        if file.name == "joined.cpp":
            suspects.append(group[bisect.bisect_left(last_lines, int(diagnostic[2]))])
        else:
            suspects.append(next((source for source in group if file in source.headers), group[0]))
            others_passed = False
    return list(dict.fromkeys(suspects)) or group[:1], others_passed


def judge(group: list[Source]) -> dict[Source, str]:
    """The complaints about each file. Files are left out only if another's fault keeps them from being judged."""
    complaints = run(group) if group else ""
    if len(group) == 1:
        return {group[0]: complaints}
    suspects, others_passed = suspects_in(group, complaints) if complaints else ([], True)
    others = [source for source in group if source not in suspects]
    verdicts = {source: run([source]) for source in suspects}
    if others_passed:
        return verdicts | {source: check_using_declarations(source) for source in others}
    return verdicts if any(verdicts.values()) else verdicts | judge(others)


def check_using_declarations(source: Source) -> str:
    is_wanted = USING_CHECK in source.configuration and USING_DECLARATION.search(source.text)
    return run([source], f"--checks=-*,{USING_CHECK}", "--extra-arg=-w") if is_wanted else ""


@functools.cache
def tool_version() -> str:
    version = subprocess.run(["clang-tidy", "--version"], check=True, text=True, stdout=subprocess.PIPE).stdout
    return version + Path(__file__).read_text()


def fingerprint(source: Source) -> str:
    headers = [header.read_text() for header in sorted(source.headers)]
    inputs = (tool_version(), source.path, source.text, headers, source.command.flags, source.configuration)
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("toolkit", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--changed", type=Path, nargs="*", help="check only the files that are or include these")
    args = parser.parse_args()
    sources = read_sources(list(map(relative, args.files)), args.build, args.toolkit)
    if args.changed is not None:
        sources = [source for source in sources if not {source.path, *source.headers}.isdisjoint(args.changed)]
    passes = args.build / "tidy"
    passes.mkdir(exist_ok=True)
    marks = {source: passes / fingerprint(source) for source in sources}
    waiting = [source for source in sources if not marks[source].exists()]
    groups = make_groups(waiting)
    judged = rejected = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for verdicts in pool.map(judge, groups):
            judged += len(verdicts)
            for source, complaints in verdicts.items():
                rejected += bool(complaints)
                print(complaints, end="", flush=True)
                if not complaints:
                    marks[source].touch()
    if judged < len(waiting):
        print(f"{len(waiting) - judged} more files can be judged once that is corrected")
    print(f"clang-tidy rejected {rejected} of {len(sources)} files "
          f"(groups: {len(groups)}, unchanged since they last passed: {len(sources) - len(waiting)})")
    return 1 if rejected else 0


if __name__ == "__main__":
    sys.exit(main())
