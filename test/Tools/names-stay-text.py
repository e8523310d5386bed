# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""No name is read as an option, a command, a pattern or C code."""

import os
from pathlib import Path

from commands import accepts, refuses

NAME = "-o 100% $(false) 'a' \"b\" \\ ??= é,c=d\n*"
MESSAGE = 'ends */ a "comment" \\ %s ??/ \n é'
escaped = "".join(f"\\{byte:02X}" for byte in MESSAGE.encode())
Path(NAME).mkdir()
source = f"{NAME}/{NAME}"
Path(source).write_text(f"""func.func @f(%int: i1, %x: tensor<3xf32> loc("*/ #error\\n")) -> tensor<3xf32> {{
  cf.assert %int, "{escaped}"
  return %x : tensor<3xf32>
}}""")

# The temporary folder's name goes to the linker and into the arguments of QEMU's plugin.
run = ["tile-run", "--stats", "--input=1", "--input=2", f"--output={NAME}/{NAME}.npy", "--", source]
assert b"bytes stored: 12\n" in accepts(*run, env=os.environ | {"TMPDIR": NAME})
assert sorted(os.listdir(NAME)) == [NAME, f"{NAME}.npy"]

accepts("tile-compile", "--emit=header", "-o", "kernel.h", "--", source)
Path("main.c").write_text(
    '#include "kernel.h"\n#include <stdio.h>\nint main(void) { fputs(f_error(1), stdout); }'
)
for language in (["-std=c11"], ["-x", "c++"]):
    accepts("cc", *language, "-Wall", "-Werror", "main.c", "-o", "main")
    assert accepts("./main").decode() == f"{NAME}:2:3: {MESSAGE}"

for name in ('"a*/b"', '"a\\0Ab"', '"-o"', '""', "while", "__f"):
    refuses(
        "<stdin>:1:1: error: a public function cannot",
        "tile-compile",
        "-",
        source=f"func.func @{name}() {{ return }}",
    )
for name in ("main", "uint8_t", "INT32_MAX"):
    header, function = ["tile-compile", "-", "--emit=header"], f"func.func @{name}() {{ return }}"
    refuses(f"a header cannot declare '{name}'", *header, source=function)
    assert f"int my_{name}(void);".encode() in accepts(*header, "--symbol-prefix=my_", source=function)
refuses("is reserved", "tile-compile", "-", "--target=nvvm", source="func.func @tileGpuFree() { return }")

# Constants may have the names of what generated code calls.
names = ["malloc", "printf", "llvm.global_ctors", '"a\\00b"', '""']
program = "".join(
    f"memref.global constant @{name} : memref<i32> = dense<{i}>\n" for i, name in enumerate(names)
)
program += "func.func @f(%x: tensor<?xi32>) {\n"
for i, name in enumerate(names):
    program += f"""%m{i} = memref.get_global @{name} : memref<i32>
      %t{i} = tile.load %m{i} : memref<i32> -> tensor<i32>
      %r{i} = tile.add %x, %t{i} : tensor<?xi32>, tensor<i32> -> tensor<?xi32>
      %d{i} = tile.sub %r{i}, %x : tensor<?xi32>, tensor<?xi32> -> tensor<?xi32>
      tile.print %d{i} : tensor<?xi32>\n"""
for target in ("host", "rvv", "nvvm"):
    printed = accepts("tile-run", "-", f"--target={target}", "--input=random:1", source=program + "return }")
    assert [line[:3] for line in printed.decode().splitlines()] == ["[0]", "[1]", "[2]", "[3]", "[4]"], (
        printed
    )
