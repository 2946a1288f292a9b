"""Run clang-tidy once on each file, on every core. Usage: tidy.py BUILD TOOLKIT FILE..."""
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

GCC_ONLY_FLAGS = re.compile(r" -f(no-)?(ipa-icf|shrink-wrap|schedule-insns2|gnu-unique)\b| -mtls-dialect=\S+")


def write_database(build: Path, folder: Path) -> None:
    """One command a file, though some are compiled several times, in words that Clang knows."""
    entries = {entry["file"]: entry | {"command": GCC_ONLY_FLAGS.sub("", entry["command"])}
               for entry in reversed(json.loads((build / "compile_commands.json").read_text()))}
    (folder / "compile_commands.json").write_text(json.dumps(list(entries.values())))


def main() -> int:
    build, toolkit, *files = sys.argv[1:]
    # For the files that the tests compile themselves, whose commands clang-tidy guesses from their neighbours'.
    includes = [f"-I{Path.cwd()}", f"-I{Path.cwd()}/interpose/include", f"-idirafter{toolkit}/include"]
    failed = 0
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        write_database(Path(build), Path(database))
        command = ["clang-tidy", "--quiet", "-p", database, *(f"--extra-arg={flag}" for flag in includes)]
        for done in pool.map(lambda file: subprocess.run([*command, file], capture_output=True, text=True), files):
            if done.returncode != 0:
                failed += 1
                print(done.stdout or done.stderr, end="", flush=True)
    print(f"clang-tidy rejected {failed} of {len(files)} files")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
