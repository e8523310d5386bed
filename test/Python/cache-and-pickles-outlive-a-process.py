# RUN: %pytest %s
import io
import os
import pickle
import subprocess
import sys
import time

import pytest
import tile
from tile import _cache, _progress

CALL = """
import numpy as np, tile
print(tile.jit(lambda x: (x * 2).sum(), {options})(np.ones(3, np.float32)))
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TILE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def entries(folder):
    return {path: path.stat().st_ino for path in folder.glob("*.entry")}


def test_a_second_process_finds_the_entry_unless_something_differs(folder, python):
    assert python(CALL.format(options="")).stdout == "6.0\n"
    first = entries(folder)
    assert python(CALL.format(options="")).stdout == "6.0\n" and entries(folder) == first and len(first) == 1
    python(CALL.format(options="no_fuse=True"))
    assert (
        python(CALL.format(options="").replace("* 2", "* 3")).stdout == "9.0\n" and len(entries(folder)) == 3
    )


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-99], lambda data: data[:900] + b"?" + data[901:]]
)
def test_a_damaged_entry_is_made_again(damage, folder, python):
    python(CALL.format(options=""))
    (path,) = entries(folder)
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    assert python(CALL.format(options="")).stdout == "6.0\n" and path.read_bytes() == whole


def test_one_of_several_processes_builds_and_a_killed_one_leaves_nothing(folder):
    def start(ending):
        script = f"""
import os, sys
from tile import _cache
def build(write):
    write(b"half" * 9999)
    print("building", flush=True)
    {ending}
    write(b"end")
print(bytes(_cache.fetch("key", build))[-7:].decode())"""
        return subprocess.Popen(
            [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    holder = start("sys.stdin.read()")
    assert holder.stdout.readline() == "building\n"
    others = [start("pass") for _ in range(3)]
    holder.kill()
    assert sorted(other.communicate()[0] for other in others) == [
        "building\nhalfend\n",
        "halfend\n",
        "halfend\n",
    ]
    assert not list(folder.glob("*.draft"))


def test_the_oldest_entries_go(folder, monkeypatch):
    monkeypatch.setenv("TILE_CACHE_GIB", str(2500 / 2**30))
    for age, key in enumerate("abc"):
        known = entries(folder)
        _cache.fetch(key, lambda write, key=key: write(key.encode() * 1000))
        for path in entries(folder).keys() - known.keys():
            os.utime(path, (age, age))
    assert sorted(path.read_bytes()[:1] for path in entries(folder)) == [b"b", b"c"]


def test_it_works_without_a_cache(folder, python):
    folder.write_text("a file in the folder's place")
    done = python(CALL.format(options=""))
    assert done.stdout == "6.0\n" and "TILE_CACHE_DIR" in done.stderr
    assert python(CALL.format(options=""), TILE_CACHE_GIB="0").stderr == ""


def test_a_terminal_shows_the_stage_and_is_left_clean(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    with _progress.Progress("model", "reading") as progress:
        progress.show(memoryview(b"generating code"))
        while not terminal.getvalue():
            time.sleep(0.05)
    assert "model: generating code" in terminal.getvalue() and terminal.getvalue().endswith(" \r")


def test_all_that_is_compiled_pickles(examples, random, python, tmp_path):
    offset = random(3)

    def helper(x, depth):
        return helper(x, depth - 1) if depth else tile.relu(x) + offset

    @tile.jit(target="nvvm")
    def local(x, w, b):
        return helper(x @ w + b, 2)

    inputs = random(2, 4), random(4, 3), random(3)
    kernel = tile.compile(examples / "linear.mlir")
    calls = [(each, inputs) for each in (kernel, local, local.trace(*inputs))]
    calls += [(tile.vjp(each, wrt=1), (*inputs, random(2, 3))) for each in (kernel, local)]
    (tmp_path / "calls").write_bytes(
        pickle.dumps([(each, given, each(*given).tobytes()) for each, given in calls])
    )
    script = "import pickle\ncalls = pickle.load(open('calls', 'rb'))\n"
    script += "print([f(*given).tobytes() == bits for f, given, bits in calls])"
    assert python(script, TILE_CACHE_DIR=str(tmp_path / "elsewhere")).stdout == f"{[True] * 5}\n"
    assert type(pickle.loads(pickle.dumps(tile.Error("why")))) is tile.Error
