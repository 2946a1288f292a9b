"""The licence notices of what a package carries."""
from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from .toolchain import Toolchain
from .tools import Failure, run

COMPILED_IN = ("nlohmann/json.hpp", "CLI/CLI.hpp", "fmt/core.h")


def debian_notices(file: Path) -> tuple[str, str, list[Path]]:
    # Where /lib is a link to /usr/lib, a package may have recorded either spelling.
    path = str(file.resolve())
    owners = subprocess.run(["dpkg-query", "-S", path, path.removeprefix("/usr")], capture_output=True, text=True)
    package = owners.stdout.partition(": ")[0]
    if not package:
        raise Failure(f"no package owns {file}, so its licence notice cannot be found")
    name = package.partition(":")[0]
    notice = Path("/usr/share/doc", name, "copyright")
    cited = set(re.findall(r"/usr/share/common-licenses/[\w.+-]*\w", notice.read_text(errors="replace")))
    source = run("dpkg-query", "-W", "-f", "${source:Package} ${source:Version}", package)
    return name, source, [notice, *(Path(text) for text in sorted(cited) if Path(text).exists())]


def rpm_notices(file: Path) -> tuple[str, str, list[Path]]:
    name, source, licence = run("rpm", "-qf", "--qf", "%{NAME}\n%{SOURCERPM}\n%{LICENSE}", file).splitlines()[:3]
    notices = [Path(line) for line in run("rpm", "-qL", name).splitlines() if Path(line).is_file()]
    if not notices:
        print(f"package: {name} ({licence}) has no licence file; add one before you pass this on", file=sys.stderr)
    return name, f"{source} ({licence})", notices


def conda_notices(file: Path, prefix: Path) -> tuple[str, str, list[Path]]:
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if str(file.resolve().relative_to(prefix.resolve())) in package["files"]:
            notices = [path for path in Path(package["extracted_package_dir"], "info/licenses").rglob("*")
                       if path.is_file()]
            if not notices:
                raise Failure(f"the licence of {package['name']} has gone from conda's cache; remove {prefix} and "
                              "the build folder, and run this again")
            return package["name"], f"{package['name']} {package['version']} {package['build']}", notices
    raise Failure(f"no package owns {file}, so its licence notice cannot be found")


def add_notices(prefix: Path, libraries: list[Path], toolchain: Toolchain) -> None:
    folder = prefix / "share/doc/gpuleak/licenses"
    system = re.search(r'^PRETTY_NAME="?([^"\n]*)', Path("/etc/os-release").read_text(), re.MULTILINE)
    origin = "conda-forge" if toolchain.prefix else system[1] if system else "Linux"
    index = ["Third-party code in this package. Each notice is in the folder of that name, and the distribution",
             f"({origin}) has the source under the name in brackets.", ""]
    for file in (*libraries, *map(toolchain.header, COMPILED_IN)):
        if toolchain.prefix:
            name, source, notices = conda_notices(file, toolchain.prefix)
        else:
            name, source, notices = (debian_notices if shutil.which("dpkg-query") else rpm_notices)(file)
        (folder / name).mkdir(parents=True, exist_ok=True)
        for notice in notices:
            shutil.copyfile(notice, folder / name / notice.name)
        index.append(f"{file.name}: {name} [{source}]")
    (folder / "README").write_text("\n".join(index) + "\n")
