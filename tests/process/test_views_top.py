"""gpuleak top, into a pipe and on a pseudo-terminal."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time

import pytest
from views_support import CALLS, line_with, live_holder, need, run_holder

PATIENCE = 120  # seconds, before a test that waits for the screen gives up
ENTER, LEAVE = b"\x1b[?1049h", b"\x1b[?25h\x1b[?1049l"
DEVICE_SITE = f"holder.cpp:{line_with(CALLS['device-memory'])} "


def rows(lines):
    """Each as its size, count, growth and resource."""
    pattern = r" *(-|[\d.]+ \w+) +(\d+) +(-|[-+][\d.]+(?: \w+)?/s!?) .*?([a-z][a-z-]+) "
    found = [re.match(pattern, line) for line in lines]
    return [row.groups() for row in found if row and row[4] not in ("context", "managed-memory")]


def resources(lines):
    return [row[3] for row in rows(lines)]


def table(bench, *options):
    done = bench.gpuleak("top", *options, bench.reports)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\x1b" not in done.stdout
    return done.stdout.splitlines()


class Top:
    """The program on a terminal of its own, and what that shows."""

    def __init__(self, bench, *options, **variables):
        pyte = need("pyte")
        self.screen = pyte.Screen(120, 30)
        self.stream = pyte.ByteStream(self.screen)
        self.output = b""
        self.master, self.terminal = os.openpty()
        self.resize(120, 30)
        self.first_modes = self.modes()
        environment = bench.environment(**{"TERM": "xterm", "LC_ALL": "C.UTF-8"} | variables)
        self.process = subprocess.Popen([bench.cli, "top", *options, bench.reports], env=environment, cwd=bench.folder,
                                        stdin=self.terminal, stdout=self.terminal, stderr=self.terminal,
                                        preexec_fn=self.become_a_job)

    @staticmethod
    def become_a_job():
        os.setpgid(0, 0)
        for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP):
            signal.signal(number, signal.SIG_DFL)  # whoever started the tests may have ignored them

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.terminal)

    def modes(self):
        return termios.tcgetattr(self.terminal)

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def press(self, keys):
        os.write(self.master, keys.encode())

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition(self.screen.display):
            assert time.monotonic() < deadline, "\n".join(self.screen.display)
            if select.select([self.master], [], [], 0.05)[0]:
                data = os.read(self.master, 1 << 16)
                self.output += data
                self.stream.feed(data)

    def shows(self, text):
        self.until(lambda lines: any(text in line for line in lines))

    def has_left_the_screen(self):
        self.until(lambda _: self.output.endswith(LEAVE) and self.modes() == self.first_modes)

    def ends(self):
        self.until(lambda _: self.process.poll() is not None)
        return self.process.returncode


@pytest.fixture
def three_sites(bench):
    """Pool memory is the largest, device memory grows, and there are more events than anything."""
    with (live_holder(bench) as growing, live_holder(bench, "event") as many,
          live_holder(bench, "pool-memory") as large):
        growing.follow(lambda step: 2 * (step + 1))
        many.follow(lambda step: 5000)
        large.follow(lambda step: 2048)
        yield


def test_a_pipe_gets_one_table_across_processes(bench, three_sites):
    lines = table(bench)
    assert "3 processes running" in lines[0]
    assert "3.2 GiB tracked" in lines[1]
    growing, large = rows(lines)
    assert large == ("2.0 GiB", "2048", "-", "pool-memory")
    assert re.fullmatch(r"  and \d sites with no size \(--sort count shows all\)", lines[-1])
    assert re.fullmatch(r"1\.2 GiB 1200 \+(1\.9|2\.[01]) MiB/s! device-memory", " ".join(growing))
    assert any(DEVICE_SITE in line and "device-memory" in line for line in lines)
    assert any("warning[growth]" in line and "the GPU is full in" in line for line in lines)
    assert resources(table(bench, "--sort", "growth"))[0] == "device-memory"
    assert resources(table(bench, "--sort", "size")) == ["pool-memory", "device-memory"]
    assert rows(table(bench, "--sort", "count"))[0] == ("-", "5000", "-", "event")
    assert sum("SIZE" in line for line in table(bench, "-n", "3", "-d", "0.05")) == 3
    assert sum(" running  " in line for line in table(bench, "--processes")) == 3


def test_handles_that_grow_lead_although_they_have_no_size(bench):
    with live_holder(bench) as large, live_holder(bench, "event") as growing:
        large.follow(lambda step: 100)
        growing.follow(lambda step: 2 * (step + 1))
        assert resources(table(bench)) == ["event", "device-memory"]


def test_what_an_ended_process_left_counts_only_once_all_have_ended(bench):
    run_holder(bench, lambda step: 300, leak=True)
    with live_holder(bench) as program:
        program.follow(lambda step: 20)
        assert ("20 MiB", "20", "-", "device-memory") in rows(table(bench))
    lines = table(bench)
    assert "2 processes ended" in lines[0]
    assert ("320 MiB", "320", "-", "device-memory") in rows(lines)


def test_nothing_to_read_is_an_error(bench):
    done = bench.gpuleak("top", "absent")
    assert done.returncode == 2 and "absent" in done.stdout + done.stderr


@pytest.mark.parametrize("option, value", [("--interval", "0"), ("--interval", "nan"), ("--interval", "soon"),
                                           ("--sort", "name"), ("--iterations", "-1")])
def test_bad_options(bench, option, value):
    done = bench.gpuleak("top", option, value, ".")
    assert done.returncode == 2 and option in done.stderr


def test_the_screen_waits_for_the_program_and_follows_it(bench):
    bench.reports.mkdir()
    with Top(bench, "-d", "0.1") as top:
        top.shows("no process has used CUDA yet")
        with live_holder(bench) as program:
            for count in (30, 7):
                program.follow(lambda step: count, steps=1)
                top.until(lambda lines: (str(count), "device-memory") in [row[1::2] for row in rows(lines)])
            program.finish()
        top.shows("1 process ended")
        top.press("q")
        assert top.ends() == 0
        top.has_left_the_screen()


def test_keys_and_resizes_need_no_new_reading(bench, three_sites):
    with Top(bench, "-d", "3600") as top:
        top.until(lambda lines: resources(lines) == ["device-memory", "pool-memory"])
        top.shows("with no size (c shows all)")
        top.press("\x1b[B")
        top.shows(CALLS["pool-memory"] + "&held")
        for key, first in (("c", "event"), ("g", "device-memory"), ("s", "pool-memory"), ("d", "device-memory")):
            top.press(key)
            top.until(lambda lines: resources(lines)[:1] == [first])
        top.press("p")
        top.shows("PROCESS")
        for columns, height in ((60, 12), (150, 50)):
            top.resize(columns, height)
            top.process.send_signal(signal.SIGWINCH)
            top.until(lambda lines: "q quit" in lines[height - 1] and ("TREND" in "".join(lines)) == (columns > 100))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGABRT", "SIGSEGV"])
def test_a_fatal_signal_restores_the_terminal(bench, name):
    bench.reports.mkdir()
    with Top(bench) as top:
        top.shows("q quit")
        assert top.modes() != top.first_modes
        top.process.send_signal(signal.Signals[name])
        assert top.ends() == -signal.Signals[name]
        top.has_left_the_screen()


def test_a_suspension_restores_the_terminal_until_it_resumes(bench):
    bench.reports.mkdir()
    with Top(bench, "-d", "3600") as top:
        for _ in range(2):
            top.until(lambda _: b"q quit" in top.output.rpartition(ENTER)[2] and top.modes() != top.first_modes)
            top.process.send_signal(signal.SIGTSTP)
            top.has_left_the_screen()
            assert os.WIFSTOPPED(os.waitpid(top.process.pid, os.WUNTRACED)[1])
            top.output = b""
            top.process.send_signal(signal.SIGCONT)
        top.until(lambda _: b"q quit" in top.output)
        top.press("q")
        top.has_left_the_screen()


def test_it_ends_when_its_terminal_goes_away(bench):
    bench.reports.mkdir()
    with Top(bench, "-d", "3600") as top:
        top.shows("q quit")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), top.master)
        assert top.process.wait(timeout=PATIENCE) == 2


@pytest.mark.parametrize("options, variables", [(["--plain"], {}), ([], {"TERM": "dumb"})])
def test_a_terminal_can_get_plain_tables_too(bench, options, variables):
    run_holder(bench, lambda step: 3, leak=True)
    with Top(bench, *options, **variables) as top:
        top.shows("device-memory")
        assert top.ends() == 0
        assert b"\x1b" not in top.output


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_names_cannot_steer_the_terminal(bench, locale):
    source = bench.folder / "漢\x1b]0;title\x07.cpp"
    source.write_text('#include "case.h"\nint main() { void* p; return cudaMalloc(&p, 16); } // \x1b[2J\n')
    bench.record(bench.compile(source))
    with Top(bench, "-n", "1", "-d", "0.05", LC_ALL=locale) as top:
        assert top.ends() == 0
        top.has_left_the_screen()
        assert rb"\x1b]0;title\x07.cpp" in top.output and rb"\x1b[2J" in top.output
        assert b"\x1b]" not in top.output and b"\x1b[2J" not in top.output
        assert top.output.isascii() == (locale == "C")
