# RUN: %python %s
from commands import accepts, refuses

SOURCE = """func.func @f(%a: tensor<1000xf32>) -> tensor<1000xf32> {
  %r = tile.relu %a : tensor<1000xf32> -> tensor<1000xf32>
  return %r : tensor<1000xf32>
}"""
# 1000 and -1001, as bytecode writes signed numbers.
POSITIVE, NEGATIVE = b"\x42\x1f", b"\x46\x1f"

sound = accepts("tile-opt", "--emit-bytecode", source=SOURCE)
assert sound.count(POSITIVE) == 1
accepts("tile-compile", "-", source=sound)
for command in (["tile-opt", "--convert-tile-to-linalg"], ["tile-compile", "-"]):
    refuses("damaged", *command, source=sound.replace(POSITIVE, NEGATIVE))
