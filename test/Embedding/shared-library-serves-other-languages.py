# RUN: %python %s %build/lib/libtile.so
# UNSUPPORTED: sanitizers

import ctypes
import subprocess
import sys


class Text(ctypes.Structure):
    _fields_ = [("data", ctypes.c_char_p), ("length", ctypes.c_size_t)]


tile = ctypes.CDLL(sys.argv[1])
for function in (
    tile.mlirContextCreate,
    tile.tileModuleParse,
    tile.tileOptionsCreate,
    tile.tileJitCreate,
    tile.tileJitLookup,
):
    function.restype = ctypes.c_void_p
source = b"func.func @twice(%x: i32) -> i32 { %y = tile.add %x, %x : i32, i32 -> i32 return %y : i32 }"
context = ctypes.c_void_p(tile.mlirContextCreate())
module = ctypes.c_void_p(tile.tileModuleParse(context, Text(b"", 0), Text(source, len(source)), False))
jit = ctypes.c_void_p(tile.tileJitCreate(module, ctypes.c_void_p(tile.tileOptionsCreate(1))))
twice = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_void_p)(
    tile.tileJitLookup(jit, Text(b"twice", 5))
)
result = ctypes.c_int()
assert twice(21, ctypes.byref(result)) == 0 and result.value == 42

exported = subprocess.check_output(["llvm-nm", "-Dj", "--defined-only", sys.argv[1]], text=True).split()
assert "tileProgramCall" in exported and not [name for name in exported if "4tile" in name], exported
