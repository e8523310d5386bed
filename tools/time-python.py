#!/usr/bin/env python3
"""Prints what the Python package adds to a call, and to a start. Run it with build/venv/bin/python."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tile
import torch

LINEAR = Path(__file__).resolve().parents[1] / "docs" / "examples" / "linear.mlir"


def seconds(calls: list[Callable[[], object]], number: int) -> list[float]:
    """The best of each, timed in turns."""
    turns = [[timeit.timeit(call, number=number) / number for call in calls] for _ in range(30)]
    return [min(column) for column in zip(*turns)]


def time_calls() -> None:
    arrays = [np.ones(shape, np.float32) for shape in [(1, 1), (1, 1), (1,)]]
    tensors = [torch.from_numpy(each) for each in arrays]
    compiled, traced = tile.compile(LINEAR), tile.jit(lambda x, w, b: tile.relu(x @ w + b))
    times = seconds([lambda: compiled(*arrays), lambda: traced(*arrays), lambda: compiled(*tensors)], 2000)
    for title, each in zip(["compiled, on NumPy's arrays", "traced", "compiled, on tensors"], times):
        print(f"A 1x1x1 layer, {title}: {each * 1e6:.1f} us")


def compile_model() -> tuple[Any, torch.Tensor, float]:
    """A transformer the size of MiniLM's layers, its input, and the seconds to its first result."""
    torch.manual_seed(0)
    layers = [torch.nn.TransformerEncoderLayer(384, 12, 1536, batch_first=True) for _ in range(6)]
    net, x = torch.nn.Sequential(*layers).eval(), torch.randn(1, 128, 384)
    start = time.perf_counter()
    model = tile.compile(net, x, march="native")
    model(x)
    return model, x, time.perf_counter() - start


def time_model(folder: Path) -> None:
    model, x, first_start = compile_model()
    print(f"The model's first start: {first_start:.1f} s", flush=True)
    subprocess.run([sys.executable, __file__, "--again"], check=True)
    code, _ = model.kernel.save(folder / "model")
    subprocess.run(["cc", "-shared", code, "-lm", "-o", folder / "model.so"], check=True)
    function = getattr(ctypes.CDLL(str(folder / "model.so")), model.kernel.signature.name)
    result = torch.empty_like(x)
    pointers = [ctypes.c_void_p(each.data_ptr()) for each in (x, result)]
    if function(*pointers) != 0 or not torch.equal(result, model(x)):
        sys.exit("The object gives other bits than the package.")
    ours, direct = seconds([lambda: model(x), lambda: function(*pointers)], 3)
    print(f"The model through Python: {ours * 1e3:.1f} ms, {ours / direct:.3f} times its C function")


if sys.argv[1:] == ["--again"]:
    print(f"Its start in a second process: {compile_model()[2]:.2f} s")
else:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TILE_CACHE_DIR"] = f"{scratch}/cache"
        time_calls()
        time_model(Path(scratch))
