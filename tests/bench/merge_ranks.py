#!/usr/bin/env python3
"""Time `gpuleak report` on a job of many ranks, made by copying the record of one real process.

The process runs on the simulator. It uses 40 stacks about 20 frames deep for two seconds, and leaks from four of them.
"""
import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

PROGRAM = """
#include <cuda.h>
#include <unistd.h>
#include <utility>

CUdeviceptr blocks[40];
volatile int unwound;

template <int kSite>
[[gnu::noinline]] void take(int depth) {
  if (depth > 0) take<kSite>(depth - 1);
  if (depth == 0) cuMemAlloc(&blocks[kSite], (kSite + 1) << 16);
  unwound = kSite;
}

template <int... kSites>
void take_all(std::integer_sequence<int, kSites...>) { (take<kSites>(15), ...); }

int main() {
  CUcontext context;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  for (int steps_left = 100; steps_left-- > 0;) {
    take_all(std::make_integer_sequence<int, 40>());
    usleep(20000);
    for (int site = steps_left == 0 ? 4 : 0; site < 40; ++site) cuMemFree(blocks[site]);
  }
}
"""


def record_one(scratch: Path, build: Path, cuda: Path) -> tuple[str, bytes]:
    """The JSON and the ledger of one rank, whose number and job size have room for five digits."""
    sim = build / "tests/sim"
    (scratch / "app.cpp").write_text(PROGRAM)
    subprocess.run(["g++", "-g", "-O1", f"-I{cuda}/include", "app.cpp", "-o", "app", f"-L{sim}", "-lcuda"],
                   cwd=scratch, check=True)
    variables = {"LD_PRELOAD": str(build / "interpose/libgpuleak.so"), "LD_LIBRARY_PATH": str(sim),
                 "GPULEAK_DIR": "one", "GPULEAK_QUIET": "1", "PMI_RANK": "88888", "PMI_SIZE": "99999"}
    subprocess.run(["./app"], cwd=scratch, env=variables, check=True)
    return next(scratch.glob("one/*.json")).read_text(), next(scratch.glob("one/*.ledger")).read_bytes()


def measure(cli: Path, folder: Path, ranks: int) -> str:
    start = time.monotonic()
    with subprocess.Popen([cli, "report", folder], stdout=subprocess.PIPE, text=True) as report:
        assert report.stdout is not None
        text = report.stdout.read()
        usage = os.wait4(report.pid, 0)[2]
    if f"in {ranks:,} ranks" not in text or "incomplete" in text:
        raise SystemExit(f"unexpected report:\n{text}")
    return (f"{time.monotonic() - start:6.2f} s ({usage.ru_utime + usage.ru_stime:.2f} s of CPU), "
            f"{usage.ru_maxrss / 1024:.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", nargs="*", type=int, default=[4096])
    parser.add_argument("--build", type=Path, default="build")
    parser.add_argument("--cuda", type=Path, default="/usr/local/cuda")
    args = parser.parse_args()
    build = args.build.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        text, ledger = record_one(Path(scratch), build, args.cuda)
        for ranks in args.ranks:
            for extension, content in [("json", text.encode()), ("ledger", ledger)]:
                with tempfile.TemporaryDirectory(dir=scratch) as folder:
                    for rank in range(ranks):
                        place = b'"rank":%5d,"ranks":%5d' % (rank, ranks)
                        copy = content.replace(b'"rank":88888,"ranks":99999', place)
                        Path(folder, f"node.{rank}.{extension}").write_bytes(copy)
                    result = measure(build / "report/gpuleak", Path(folder), ranks)
                print(f"{ranks:6} ranks, {len(content) // 1024:4} KiB of {extension:6} each: {result}", flush=True)


if __name__ == "__main__":
    main()
