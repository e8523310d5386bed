# RUN: %python %s
from commands import accepts, attempt, refuses

# MLIR's parser builds the body of a named op from types that it has not checked.
CRASHER = """!b = tensor<*xf32>
func.func @f(%a: !b) -> !b {
  %r = linalg.batch_matmul ins(%a, %a : !b, !b) outs(%a : !b) -> !b
  return %r : !b
}
"""
for command in (["tile-opt"], ["tile-compile", "-"], ["tile-run", "-"]):
    refuses("<stdin>:3:3: error: the parser crashes", *command, source=CRASHER)
refuses(
    "<stdin>:5:3: error: the parser crashes",
    "tile-opt",
    "--split-input-file",
    source=f"bad\n// -----\n{CRASHER}",
)

# Some of these end MLIR's reader without a word, or with a signal.
bytecode = accepts("tile-opt", "--emit-bytecode", source="func.func @f(%x: f32) -> f32 { return %x : f32 }")
damaged = 0
for at in range(30, len(bytecode), 3):
    done = attempt("tile-compile", "-", source=bytecode[:at] + b"\x00" + bytecode[at + 1 :])
    assert done.returncode == 0 or (done.returncode == 1 and "error: " in done.stderr), (at, done)
    damaged += "the bytecode is damaged" in done.stderr
assert damaged
