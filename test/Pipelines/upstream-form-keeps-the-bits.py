# RUN: %python %s
"""--tile-to-upstream gives IR that stock mlir-opt lowers, and that has Tile's bits there and back in Tile."""

import ctypes
import subprocess
import tempfile

import kernels
import numerics
import numpy as np

STOCK = [
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops"
    " function-boundary-type-conversion=identity-layout-map",
    "--buffer-results-to-out-params=modify-public-functions",
    "--buffer-deallocation-pipeline",
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
]
TO_LLVM = ["--scf-forall-to-for", "--expand-strided-metadata", "--lower-affine", "--convert-scf-to-cf"]
TO_LLVM += ["--llvm-request-c-wrappers", "--convert-to-llvm", "--reconcile-unrealized-casts"]
rng = np.random.default_rng(0)


def call_stock(bufferized, arrays):
    """Compiles without Tile. The results are among `arrays`."""
    with tempfile.TemporaryDirectory() as folder:
        llvm = kernels.tool(
            "mlir-translate", "--mlir-to-llvmir", source=kernels.tool("mlir-opt", *TO_LLVM, source=bufferized)
        )
        kernels.tool(
            "llc", "-O1", "--relocation-model=pic", "--filetype=obj", "-o", f"{folder}/f.o", source=llvm
        )
        utilities = kernels.tool("llvm-config", "--libdir", source="").strip()
        link = [f"-L{utilities}", f"-Wl,-rpath,{utilities}", "-lmlir_c_runner_utils", "-lm"]
        subprocess.run(["cc", "-shared", f"{folder}/f.o", "-o", f"{folder}/f.so", *link], check=True)
        words = [[x.ctypes.data] * 2 + [0, *x.shape, *(n // x.itemsize for n in x.strides)] for x in arrays]
        ctypes.CDLL(f"{folder}/f.so")._mlir_ciface_f(*((ctypes.c_int64 * len(each))(*each) for each in words))


def check(source, inputs, count=1, written=(), by_parts=False):
    expected, _ = kernels.run(source, inputs, count + len(written), "--target=reference")
    plain = kernels.tool("mlir-opt", source=kernels.tool("tile-opt", "--tile-to-upstream", source=source))
    kernels.check(plain, inputs, expected, targets=["--target=host"])
    routes = [kernels.tool("mlir-opt", *STOCK, source=plain)]
    if by_parts:
        routes.append(
            kernels.tool(
                "tile-opt", "--convert-tile-to-linalg", "--tile-fuse-epilogue", *STOCK, source=source
            )
        )
    for bufferized in routes:
        arrays = [x.copy() for x in inputs] + [np.zeros_like(y) for y in expected[:count]]
        call_stock(bufferized, arrays)
        for got, wanted in zip(arrays[len(inputs) :] + [arrays[i] for i in written], expected, strict=True):
            assert not (difference := numerics.difference(got, wanted)), difference


def random(*shapes, element="f32"):
    return [kernels.random(rng, shape, element) for shape in shapes]


check(kernels.example("linear").replace("@linear", "@f"), random((7, 5), (5, 9), (9,)))
check(kernels.example("softmax").replace("@softmax", "@f"), random((3, 200)))
check(
    kernels.example("blocked-matmul").replace("@blocked_linear", "@f"),
    random((37, 21), (21, 70), (70,), (37, 70)),
    0,
    [3],
)
for element, wide in [("f32", "f32"), ("bf16", "f32"), ("i8", "i32")]:
    source = f"""!a = tensor<3x9000x{element}>
    func.func @f(%a: !a, %b: !a) -> (tensor<3x{wide}>, tensor<9000x{wide}>) {{
      %rows = tile.dot %a, %b axis 1 : !a, !a -> tensor<3x{wide}>
      %columns = tile.dot %a, %b axis 0 : !a, !a -> tensor<9000x{wide}>
      %doubled = tile.add %columns, %columns : tensor<9000x{wide}>, tensor<9000x{wide}> -> tensor<9000x{wide}>
      return %rows, %doubled : tensor<3x{wide}>, tensor<9000x{wide}>
    }}"""
    check(source, random((3, 9000), (3, 9000), element=element), 2, by_parts=True)

# Windows hang over both edges, and each iteration of a grid has lanes of its own.
windows = """func.func @f(%m: memref<10xf32>, %sums: memref<4x1xf32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %before = arith.constant -2 : index
  scf.forall (%i) in (4) {
    %at = arith.muli %i, %c3 : index
    %t = tile.load %m[%at] : memref<10xf32> -> tensor<5xf32>
    %s = tile.sum %t axis 0 keep : tensor<5xf32> -> tensor<1xf32>
    %cell = tile.broadcast %s : tensor<1xf32> -> tensor<1x1xf32>
    tile.store %cell, %sums[%i, %c0] : tensor<1x1xf32>, memref<4x1xf32>
  }
  %head = tile.load %m[%before] : memref<10xf32> -> tensor<7xf32>
  tile.store %head, %m[%c3] : tensor<7xf32>, memref<10xf32>
  tile.atomic_add %head, %m[%before] : tensor<7xf32>, memref<10xf32>
  return
}"""
check(windows, random((10,), (4, 1)), 0, [0, 1])

# From buffers too, and a failed check still fails.
linear = kernels.example("linear")
late = kernels.tool("tile-opt", "--tile-to-buffers", "--convert-tile-to-upstream", source=linear)
assert "scf.for" in kernels.tool("mlir-opt", *STOCK[2:], source=late)
plain = kernels.tool("tile-opt", "--tile-to-upstream", source=linear)
kernels.refuses(plain, random((7, 5), (4, 9), (9,)), "inner extents differ", targets=["--target=host"])
