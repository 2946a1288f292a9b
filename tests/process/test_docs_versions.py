"""The README, docs/install.md and `gpuleak doctor` name the same oldest CUDA."""

import re

DRIVER = """
#include <cstdlib>
extern "C" {
int cuInit(unsigned) { return 0; }
int cuDriverGetVersion(int* version) { *version = std::atoi(std::getenv("DRIVER_VERSION")); return 0; }
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuDeviceGet(int* device, int) { *device = 0; return 0; }
int cuDeviceGetName(char* name, int, int) { *name = 0; return 0; }
}
"""


def test_doctor_warns_just_below_the_oldest_cuda_of_the_manual(bench):
    [oldest] = re.findall(r"programs on CUDA (\d+) and newer", (bench.root / "README.md").read_text())
    assert re.findall(r"made for CUDA (\d+) and newer", (bench.root / "docs/install.md").read_text()) == [oldest]

    source = bench.folder / "driver.cpp"
    source.write_text(DRIVER)
    bench.compile(source, "libcuda.so.1", runtime=None, shared=True)

    def doctor(version):
        return bench.gpuleak("doctor", LD_LIBRARY_PATH=bench.folder, DRIVER_VERSION=version).stdout

    assert re.search(rf"^ok +driver: CUDA {oldest}\.0,", doctor(int(oldest) * 1000), re.MULTILINE)
    assert re.search(rf"^warning +driver: .*\n +help: .*CUDA {oldest} and newer", doctor(int(oldest) * 1000 - 10),
                     re.MULTILINE)
