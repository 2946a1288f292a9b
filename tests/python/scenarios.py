"""Compares the frame reader with the interpreter's own view. Usage: scenarios.py PROBE CDLL|PyDLL SCENARIO"""

import argparse
import asyncio
import atexit
import ctypes
import dis
import gc
import os
import sys
import threading
import time
import traceback
import types

probe = getattr(ctypes, sys.argv[2])(sys.argv[1])
probe.probe_stack.restype = ctypes.c_char_p
MINOR = sys.version_info.minor


def parse(text):
    return [line.split("\t") for line in text.decode().splitlines()]


def check():
    found, summary, frame = parse(probe.probe_stack(4096)), traceback.extract_stack(), sys._getframe()
    expected = []
    for item in reversed(summary):
        file = "".join("\ufffd" if 0xD800 <= ord(c) <= 0xDFFF else c for c in item.filename)
        expected.append([file, getattr(frame.f_code, "co_qualname", item.name), str(item.lineno)])
        frame = frame.f_back
    if [row[:3] for row in found] != expected:  # an exception would be swallowed in __del__ or a thread
        os.write(2, ascii((found, expected)).encode())
        os._exit(1)
    return found


def nested():
    class Outer:
        def __init__(self):
            def inner(*_):
                return check()

            inner(
                1,
                check(),
                (lambda: check())(),
            )

    for _ in range(200):  # enough for calls to be specialized, which gives __init__ a trampoline
        Outer()


def comprehensions():
    [check() for _ in range(3)]
    {i: [check() for _ in range(2)] for i in range(2)}
    list(check() for _ in range(3))


def generators():
    def inner():
        yield check()
        try:
            yield
        finally:
            check()

    def outer():
        yield from inner()

    list(outer())
    thrown = outer()
    next(thrown), next(thrown)
    try:
        thrown.throw(KeyError())
    except KeyError:
        check()


def coroutines():
    async def inner():
        await asyncio.sleep(0)
        check()

    async def outer():
        await inner()
        await asyncio.gather(inner(), inner())

    asyncio.run(outer())


def threads():
    workers = [threading.Thread(target=lambda: [check() for _ in range(100)]) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert probe.probe_depth_on_native_thread() == 0


def forked():
    if os.fork() == 0:
        check()
        os._exit(0)
    assert os.wait()[1] == 0


def names():
    class Subclass(str):
        pass

    for file in ["<string>", "é.py", "漢字.py", "🐍.py", "bad\udcff.py", Subclass("sub.py"), Subclass("подкласс.py")]:
        code = compile("def größe():\n" + "\n" * 70000 + "  check()\ngröße()", "", "exec")
        exec(code.replace(co_filename=file), {"check": check})


def recursion():
    def descend(depth):
        return descend(depth - 1) if depth else (check(), parse(probe.probe_stack(5)), probe.probe_stack(0))

    sys.setrecursionlimit(4000)
    whole, cut, nothing = descend(3000)
    assert len(whole) > 3000 and len(cut) == 5 and cut[1:] == whole[2:6] and nothing == b""


def entries():
    def from_native(_):
        return check(), parse(probe.probe_stack(1))

    whole, cut = next(map(from_native, [0]))
    assert [row[3] for row in whole] == (["0", "1", "0", "1"] if MINOR >= 11 else ["1"] * 4), whole
    assert cut[0][3] == "1"


def traced():
    def tracer(*_):
        check()
        return tracer

    sys.settrace(tracer)
    list(i for i in range(2))
    sys.settrace(None)


def destructors():
    class Checked:
        def __del__(self):
            check()

    def with_cells(held):
        held.cycle = held
        Checked()
        yield lambda: held

    gc.set_threshold(1)  # before 3.12, collections then run inside prologues
    for _ in range(50):
        list(with_cells(Checked()))
        (lambda _: None)(Checked())


def reused_addresses():
    positions = {}
    for i in range(300):
        source = "\n" * (i % 3) + "found = probe.probe_stack(1)"
        scope = {"probe": probe}
        exec(compile(source, f"<generated {i % 7}>", "exec"), scope)
        *position, identity = parse(scope["found"])[0]
        assert positions.setdefault(identity, position) == position


def line_tables():
    def compare(code):
        table = code.co_linetable if MINOR >= 10 else code.co_lnotab
        if MINOR >= 10:
            lines = [(byte, line) for start, end, line in code.co_lines() for byte in range(start, end, 2)]
        else:
            lines = dis.findlinestarts(code)
        for byte, line in lines:
            found = probe.probe_line(MINOR, table, len(table), code.co_firstlineno, byte // 2)
            assert found == (code.co_firstlineno if line is None else line), (code, byte, found, line)
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                compare(constant)

    for module in argparse, asyncio.base_events, threading, traceback:
        compare(module.__loader__.get_code(module.__name__))
    compare(compile("f(" + "\n" * 5000 + "x," * 300 + ")", "", "exec"))


def other_versions():
    assert probe.probe_supports(f"3.{MINOR}.0rc1 (main)".encode())
    for version in ["", "3.", "2.7.18", "3.8.10", "3.16.0", "3.130.0", f"3.{MINOR}.0a1", f"3.{MINOR}.1+fork", "9" * 99]:
        assert not probe.probe_supports(version.encode()), version


def shutdown():
    class Late:
        def __del__(self, stack=probe.probe_stack, write=os.write, here=sys._getframe):
            found, line = stack(9), here().f_lineno
            write(1, b"finalizing\n" if b"__del__\t%d\t" % line in found else found)

    atexit.register(lambda: check() and os.write(1, b"atexit\n"))
    sys.late = Late()


def daemons():
    for with_describe in 0, 1:
        threading.Thread(target=probe.probe_walk_forever, args=[with_describe], daemon=True).start()
    time.sleep(0.02)


def speed(depth=30):
    return speed(depth - 1) if depth else print(probe.probe_picoseconds_per_frame() / 1000, "ns a frame")


assert probe.probe_supported()
globals()[sys.argv[3]]()
