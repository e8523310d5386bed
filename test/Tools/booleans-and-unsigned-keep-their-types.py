# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
import kernels
import numpy as np
from commands import accepts, refuses


def identity(*types):
    values = ", ".join(f"%{i}" for i in range(len(types)))
    arguments = ", ".join(f"%{i}: {each}" for i, each in enumerate(types))
    return f"func.func @f({arguments}) -> ({', '.join(types)}) {{ return {values} : {', '.join(types)} }}"


DTYPES = {"i1": "?", "ui8": "u1", "ui16": "u2", "ui32": "u4", "ui64": "u8", "si16": "i2", "index": "i8"}
arrays = [np.array([0, -1, 1]).astype(dtype) for dtype in DTYPES.values()]
source = identity(*(f"tensor<3x{element}>" for element in DTYPES))
outputs, _ = kernels.run(source, arrays, len(arrays), "--target=all --vlen=128")
for got, want in zip(outputs, arrays):
    assert got.dtype == want.dtype and np.array_equal(got, want), (got, want)
header = accepts("tile-compile", "-", "--emit=header", source=source).decode()
for position, name in enumerate("bool uint8_t uint16_t uint32_t uint64_t int16_t int64_t".split()):
    assert f"const {name} *arg{position}" in header and f" {name} *result{position}" in header

RUN = ["tile-run", "-", "--target=host"]
inputs = ["--input=true", "--input=255", f"--input={2**64 - 1}"]
printed = accepts(*RUN, *inputs, source=identity("tensor<2xi1>", "ui8", "ui64")).decode()
assert printed == f"output 0: 2xi1 = [1 1]\noutput 1: ui8 = 255\noutput 2: ui64 = {2**64 - 1}\n"
for number in (-1, 256):
    refuses(f"{number} is not a value of ui8", *RUN, f"--input={number}", source=identity("ui8"))
accepts(*RUN, "--input=random", "--output=mask.npy", source=identity("tensor<99xi1>"))
assert set(np.load("mask.npy").view("u1")) == {0, 1}
message = "holds bool, but tensor<99xui8> needs uint8; save it with astype(np.uint8)"
refuses(message, *RUN, "--input=mask.npy", source=identity("tensor<99xui8>"))
