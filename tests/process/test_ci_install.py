"""The .deb, the tarball and a build from a git URL each do the main job far from the checkout; so does the action."""

import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from conftest import Bench

LEAK = "int main() {\n  void* lost;\n  MUST(cudaMalloc(&lost, MiB));\n}\n"
PRODUCTS = ("interpose/libgpuleak.so", "report/gpuleak")
C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s)\.so")


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {', '.join(programs)}")


def output_of(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def package(bench, kind):
    return Path(output_of(bench.root / "scripts/package", "--only", kind, "--build", bench.build, "--output",
                          bench.folder / "dist").strip())


def check_main_job(bench, prefix, preload):
    """Both ways of use find the leak's line, and the installed header, schema and manual are there."""
    app = bench.compile(LEAK)
    (bench.folder / "linked").symlink_to(prefix / "bin/gpuleak")
    place = f"app.cpp:{bench.line_of('cudaMalloc')}"
    done = bench.bare("./linked", "run", "--", app)
    assert done.returncode == 23 and place in done.stderr, done.stderr
    assert bench.bare(app, LD_PRELOAD=preload, GPULEAK_DIR="by-hand").returncode == 0
    done = bench.bare("./linked", "report", "by-hand")
    assert done.returncode == 23 and place in done.stdout
    doctor = bench.bare("./linked", "doctor")
    assert doctor.returncode == 0 and str(preload) in doctor.stdout

    search = bench.environment(PKG_CONFIG_PATH=prefix / "share/pkgconfig")
    assert Path(output_of("pkg-config", "--variable=preload", "gpuleak", env=search).strip()).samefile(preload)
    output_of("cc", "-fsyntax-only", "-xc", *output_of("pkg-config", "--cflags", "gpuleak", env=search).split(), "-",
              input="#include <gpuleak.h>\n")
    assert "$schema" in json.loads((prefix / "share/gpuleak/report.schema.json").read_text())
    assert list(prefix.glob("share/man/man1/gpuleak.1*"))
    assert (prefix / "share/bash-completion/completions/gpuleak").exists()


@needs("dpkg", "dpkg-shlibdeps")
def test_deb(bench):
    deb = package(bench, "deb")
    assert all(name in output_of("dpkg-deb", "--field", deb, "Depends") for name in ("libdw1", "libunwind8"))
    output_of("dpkg-deb", "--extract", deb, bench.folder / "root")
    [preload] = bench.folder.glob("root/usr/lib*/**/libgpuleak.so")
    check_main_job(bench, bench.folder / "root/usr", preload)


@needs("patchelf")
def test_tarball_needs_only_the_c_library_wherever_it_lies(bench):
    with tarfile.open(package(bench, "tarball")) as archive:
        archive.extractall(bench.folder / "unpacked")
    [unpacked] = (bench.folder / "unpacked").iterdir()
    prefix = unpacked.rename(bench.folder / "moved")
    check_main_job(bench, prefix, prefix / "lib/libgpuleak.so")

    for binary in (prefix / "bin/gpuleak", *prefix.glob("lib/**/*.so*")):
        loaded = re.findall(r"(\S+) => (.*?)(?: \(0x|$)", output_of("ldd", binary), re.MULTILINE)
        assert [name for name, path in loaded if not C_LIBRARY.match(name) and not path.startswith(str(prefix))] == []
    loader = bench.bare(bench.folder / "app", LD_PRELOAD=prefix / "lib/libgpuleak.so", LD_DEBUG="libs").stderr
    assert f"calling init: {prefix}/lib/gpuleak/libunwind.so.8" in loader

    notices = prefix / "share/doc/gpuleak/licenses"
    index = dict(re.findall(r"^(lib[a-z0-9+]+)\S*: (\S+)", (notices / "README").read_text(), re.MULTILINE))
    for library in prefix.glob("lib/gpuleak/*"):
        assert list((notices / index[re.match(r"[a-z0-9+]+", library.name)[0]]).iterdir())

    awkward = prefix.rename(bench.folder / "a b:c")
    assert bench.bare(awkward / "bin/gpuleak", "run", "--", "./app").returncode == 23


@needs("git", "meson")
@pytest.mark.skipif(not (Bench.root / ".git").exists(), reason="needs a git checkout")
def test_build_from_a_git_url(bench):
    source, prefix = bench.folder / "clone", bench.folder / "prefix"
    output_of("git", "-c", "safe.directory=*", "clone", "--quiet", "--depth=1", bench.root.as_uri(), source)
    # With the flags of the build under test, so that ccache has most of the objects.
    options = json.loads(output_of("meson", "introspect", "--buildoptions", bench.build))
    flags = [f"-D{option['name']}={option['value']}" for option in options
             if option["name"] in ("optimization", "debug", "werror", "cpp_args")]
    output_of("meson", "setup", "build", *flags, f"--prefix={prefix}", "--libdir=lib/elsewhere",
              f"-Dtoolkit={bench.cuda}", "-Dtests=disabled", cwd=source)
    output_of("ninja", "-C", "build", f"-j{len(os.sched_getaffinity(0))}", *PRODUCTS, cwd=source,
              env=os.environ | {"CCACHE_BASEDIR": str(source)})
    output_of("meson", "install", "-C", "build", "--no-rebuild", cwd=source)
    shutil.rmtree(source)
    check_main_job(bench, prefix, prefix / "lib/elsewhere/libgpuleak.so")


def subcommands(bench):
    return re.findall(r"^  ([a-z]+)  ", bench.gpuleak("--help").stdout.split("Examples")[0], re.MULTILINE)


def flags_of(bench, *subcommand):
    names = re.findall(r"^  (-\S+)", bench.gpuleak(*subcommand, "--help").stdout, re.MULTILINE)
    assert names
    return {flag for name in names for flag in name.split(",")}


@needs("groff")
def test_the_man_page_has_every_command_and_flag_and_no_other(bench):
    done = bench.bare("groff", "-man", "-ww", "-Tascii", "-P-cbou", bench.build / "packaging/gpuleak.1")
    assert done.stderr == ""
    assert len(subcommands(bench)) >= 6 and all(f"gpuleak {name}" in done.stdout for name in subcommands(bench))
    entries = re.findall(r"^ {5,7}(-[\w-]+)(?:, (-[\w-]+))?", done.stdout.split("\nOPTIONS")[1], re.MULTILINE)
    flags = flags_of(bench).union(*(flags_of(bench, name) for name in subcommands(bench)))
    assert {flag for entry in entries for flag in entry if flag} == flags


# Each prints the offers for the words in its arguments. Outside a terminal, zsh's own helpers are replaced.
COMPLETERS = {
    "bash": 'source "$FOLDER/gpuleak.bash"; COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _gpuleak;'
            'printf "%s\\n" "${COMPREPLY[@]}"',
    "zsh": 'words=("$0" "$@"); CURRENT=$#words; compadd() { print -l -- ${(P)2} };'
           '_describe() { print -l -- ${${(P)2}%%:*} }; () { source $FOLDER/_gpuleak }',
    "fish": 'source $FOLDER/gpuleak.fish; complete -C "$argv" | cut -f1',
}


def complete(bench, shell, *words):
    return set(bench.bare(shell, "-c", COMPLETERS[shell], "gpuleak", *words, HOME=bench.folder,
                          FOLDER=bench.root / "packaging/completion",
                          PATH=f"{bench.cli.parent}:{os.environ['PATH']}").stdout.split())


@pytest.mark.parametrize("shell", [pytest.param(shell, marks=needs(shell)) for shell in COMPLETERS])
def test_completion_offers_every_command_and_flag(bench, shell):
    assert complete(bench, shell, "") >= set(subcommands(bench))
    for name in subcommands(bench):
        assert complete(bench, shell, name, "-") == flags_of(bench, name)


def test_bash_completes_choices_and_then_the_program(bench):
    assert complete(bench, "bash", "run", "--color", "") == {"auto", "always", "never"}
    assert complete(bench, "bash", "run", "--fail-on", "") > {"error", "never", "leak", "live-at-termination"}
    assert complete(bench, "bash", "run", "--fail-on", "leak,un") == {"leak,unfinished-capture", "leak,unjudged"}
    assert complete(bench, "bash", "report", "--format", "gi") == {"gitlab", "github"}
    assert complete(bench, "bash", "run", "--", "gpulea") == {"gpuleak"}
    assert complete(bench, "bash", "run", "--", "./app", "--f") == set()


def run_action(bench, **inputs):
    """Does what the Actions runner does with action.yml's shell steps. Gives the last one's result and the outputs."""
    action = pytest.importorskip("yaml").safe_load((bench.root / "action.yml").read_text())
    context = {f"inputs.{name}": inputs.get(name, spec.get("default")) for name, spec in action["inputs"].items()}

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) }}", lambda match: str(context[match[1]]), text)

    for step in (step for step in action["runs"]["steps"] if "run" in step):
        outputs = bench.folder / "step-outputs"
        outputs.write_text("")
        environment = bench.environment(
            GITHUB_ACTION_PATH=bench.root, GITHUB_OUTPUT=outputs, GITHUB_STEP_SUMMARY=bench.folder / "summary",
            RUNNER_TEMP=bench.folder, PATH=f"{bench.cli.parent}:{os.environ['PATH']}",
            **{name: expand(value) for name, value in step["env"].items()})
        done = bench.execute(["bash", "-eo", "pipefail", "-c", step["run"]], environment,
                             cwd=bench.folder / expand(step["working-directory"]))
        for name, value in re.findall(r"(\w+)=(.*)", outputs.read_text()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    return done, {name: expand(spec["value"]) for name, spec in action["outputs"].items()}


def test_the_action_annotates_summarises_and_gates(bench):
    bench.compile(LEAK)
    done, outputs = run_action(bench, run="echo 'two words'\n./app")
    assert (done.returncode, outputs["status"]) == (23, "23")
    assert done.stdout.startswith(f"two words\n::error file=app.cpp,line={bench.line_of('cudaMalloc')},")
    assert len(json.loads(Path(outputs["reports"], "gpuleak.sarif").read_text())["runs"][0]["results"]) == 1
    assert run_action(bench, run="./app", baseline=f"{outputs['reports']}/gpuleak.json")[0].returncode == 0
    assert (bench.folder / "summary").read_text().count("## gpuleak") == 2
    assert run_action(bench, run="true")[0].returncode == 2
    assert run_action(bench, run="true", options="--notes\n--allow-no-cuda")[0].returncode == 0
    assert run_action(bench, run="false\n./app")[0].returncode == 1


@needs("actionlint", "git")
def test_actionlint_accepts_the_action_and_the_documented_workflow(bench):
    """actionlint reads only workflows, so the action's steps are also given to it as one."""
    yaml = pytest.importorskip("yaml")
    output_of("git", "init", "--quiet", bench.folder)
    action = yaml.safe_load(Path(shutil.copy(bench.root / "action.yml", bench.folder)).read_text())
    workflows = bench.folder / ".github/workflows"
    workflows.mkdir(parents=True)
    documented = re.search(r"```yaml\n(on:.*?)```", (bench.root / "docs/ci.md").read_text(), re.DOTALL)[1]
    (workflows / "documented.yml").write_text(re.sub(r"\S+/gpuleak@\S+", "./", documented))
    (workflows / "steps.yml").write_text(yaml.safe_dump({
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in action["inputs"]}}},
        "jobs": {"check": {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"],
                           "outputs": {name: spec["value"] for name, spec in action["outputs"].items()}}}}))
    assert output_of("actionlint", cwd=bench.folder) == ""
