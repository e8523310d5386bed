# RUN: %python %s
from commands import accepts, attempt, refuses

TOOLS = ("tile-opt", "tile-compile", "tile-run")


def function(op):
    # Front ends also name plain attributes after themselves, which is harmless.
    return f"""func.func @f(%x: tensor<3xf32>) -> tensor<3xf32> attributes {{torch.note = "onnx.Abs"}} {{
  %y = {op} : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}}"""


for name, cure in [
    ("tm_tensor.scan", "other PyTorch ops"),
    ("torch.aten.relu", "linalg-on-tensors"),
    ("stablehlo.abs", "--stablehlo-legalize-to-linalg"),
    ("onnx.Abs", "torch-mlir-import-onnx"),
    ("tosa.abs", "tosa-to-linalg"),
]:
    # tile-opt knows TOSA, and can lower it.
    for tool in TOOLS[name == "tosa.abs" :]:
        for op in (f"{name} %x", f'"{name}"(%x)'):
            done = attempt(tool, "-", source=function(op))
            place, _, message = done.stderr.partition(": error: ")
            assert done.returncode == 1 and place.startswith("<stdin>:2:"), done
            assert message.startswith(f"'{name}' op is left over from") and cure in message, done

generic = function('"onnx.Abs"(%x)')
bytecode = accepts("tile-opt", "--allow-unregistered-dialect", "--emit-bytecode", source=generic)
for tool in TOOLS:
    refuses("<stdin>:0:0: error: the dialect 'onnx' is left over from ONNX", tool, "-", source=bytecode)
    typed = "func.func private @f(!torch.vtensor<[3],f32>)"
    refuses("<stdin>:1:29: error: this 'torch' type is left over from torch-mlir", tool, "-", source=typed)
refuses("Dialect `mine' not found", "tile-compile", "-", source=function("mine.abs %x"))

# A newer MLIR's bytecode is refused only if it holds something that this one cannot read.
source = "func.func @f(%x: f32) -> f32 { %y = arith.negf %x : f32  return %y : f32 }"
ours = accepts("tile-opt", "--emit-bytecode", source=source)
newer = ours.replace(b"MLIR22.", b"MLIR99.")
assert newer != ours and accepts("tile-compile", "-", source=newer)
for tool in TOOLS:
    for unreadable in (newer.replace(b"negf", b"next"), newer[:4] + bytes([50 << 1 | 1]) + newer[5:]):
        refuses("<stdin>:0:0: error: this bytecode is from MLIR 99.", tool, "-", source=unreadable)
refuses("save the module as text", "tile-compile", "-", source=unreadable)
assert "is from MLIR" not in attempt("tile-compile", "-", source=ours.replace(b"negf", b"next")).stderr
