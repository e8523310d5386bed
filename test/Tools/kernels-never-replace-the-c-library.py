# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
from commands import accepts, refuses


def function(name):
    return f"func.func @{name}(%x: f32) -> f32 {{ %y = arith.negf %x : f32  return %y : f32 }}"


for name, target in [
    ("tanh", "host"),
    ("exit", "rvv"),
    ("write", "nvvm"),
    ("stdout", "rvv"),
    ("atexit", "rvv"),
]:
    message = f"<stdin>:1:1: error: the C library has a symbol '{name}'"
    refuses(message, "tile-compile", "-", f"--target={target}", "--emit=obj", source=function(name))
refuses("symbol 'tanh'", "tile-compile", "-", "--symbol-prefix=tan", source=function("h"))
refuses(
    "rename it with --name, or use --symbol-prefix", "tile-compile", "-", "--name=cos", source=function("f")
)

assert b"my_tanh:" in accepts("tile-compile", "-", "--symbol-prefix=my_", source=function("tanh"))
for flags in (["--target=all", "--vlen=128"], ["--threads=2"]):
    assert accepts("tile-run", "-", *flags, "--input=2", source=function("exit")).endswith(b"f32 = -2\n")

CONSTANTS = """memref.global constant @gamma : memref<2xf32> = dense<[1.0, 2.0]>
memref.global constant @table : memref<2xf32> = dense<[3.0, 4.0]>
func.func @f(%i: index) -> (f32, f32) {
  %gamma = memref.get_global @gamma : memref<2xf32>
  %table = memref.get_global @table : memref<2xf32>
  %a = memref.load %gamma[%i] : memref<2xf32>
  %b = memref.load %table[%i] : memref<2xf32>
  return %a, %b : f32, f32
}"""
accepts("tile-compile", "-", "--target=host", "--emit=obj", "-o", "f.o", source=CONSTANTS)
exported = accepts("llvm-nm", "--extern-only", "--just-symbol-name", "f.o").split()
assert b"f" in exported and b"gamma" not in exported, exported
printed = accepts("tile-run", "-", "--target=host", "--input=1", source=CONSTANTS)
assert printed == b"output 0: f32 = 2\noutput 1: f32 = 4\n"
