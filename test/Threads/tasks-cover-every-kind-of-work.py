# RUN: %python %s

import kernels
import numerics
import numpy as np

rng = np.random.default_rng(0)
FLAGS = "--threads=3 --thread-grain=1"
CPUS = ("--target=host", "--vlen=128")


def agrees_with_one_thread(source, inputs, flags=FLAGS, targets=CPUS):
    expected, _ = kernels.run(source, inputs, 1, "--target=host")
    assert ".task0" in kernels.tool("tile-compile", "-", "--emit=llvm", *flags.split(), source=source)
    kernels.check(source, inputs, expected, flags, targets)


# More than 4096 blocks, whose sums take two more levels.
agrees_with_one_thread(
    """func.func @f(%a: tensor<?x1xf32>, %b: tensor<?xf32>) -> f32 {
      %r = tile.dot %a, %b : tensor<?x1xf32>, tensor<?xf32> -> f32
      return %r : f32
    }""",
    [kernels.random(rng, (4201, 1)), kernels.random(rng, 4111)],
    "--threads=5",
    ["--target=host"],
)

# One block keeps its negative zero, which a sum of block sums would lose.
tiny = np.full(4096, 1e-30, np.float32)
kernels.check(
    """func.func @f(%a: tensor<?xf32>, %b: tensor<?xf32>) -> f32 {
      %r = tile.dot %a, %b : tensor<?xf32>, tensor<?xf32> -> f32
      return %r : f32
    }""",
    [tiny, -tiny],
    [np.float32(-0.0)],
    FLAGS,
    CPUS,
)

# Static shapes, a batch, constant weights, and narrow floats among what a task takes.
weights = numerics.cast(rng.integers(-9, 9, (3, 200)).astype(np.int32), np.float32).tolist()
agrees_with_one_thread(
    f"""!r = tensor<2x9x200xbf16>
    func.func @f(%a: tensor<2x9x3xf32>, %scale: bf16) -> !r {{
      %w = arith.constant dense<{weights}> : tensor<3x200xf32>
      %p = tile.matmul %a, %w : tensor<2x9x3xf32>, tensor<3x200xf32> -> tensor<2x9x200xf32>
      %narrow = tile.cast %p : tensor<2x9x200xf32> -> !r
      %r = tile.mul %narrow, %scale : !r, bf16 -> !r
      return %r : !r
    }}""",
    [kernels.random(rng, (2, 9, 3)), kernels.random(rng, (), "bf16")],
)

# Each task packs transposed weights in scratch memory of its own, for rows and for columns.
for rows in (150, 9):
    agrees_with_one_thread(
        """!m = tensor<?x?xf32>
        func.func @f(%a: !m, %b: !m) -> !m {
          %t = tile.transpose %b : !m -> !m
          %r = tile.matmul %a, %t : !m, !m -> !m
          return %r : !m
        }""",
        [kernels.random(rng, (rows, 300)), kernels.random(rng, (200, 300))],
        targets=["--vlen=256"],
    )

# A strided buffer, through a window that hangs over its edges.
agrees_with_one_thread(
    """!b = memref<?x?xi16, strided<[?, ?], offset: ?>>
    func.func @f(%m: !b, %i: index) -> tensor<50x70xi16> {
      %t = tile.load %m[%i, %i] : !b -> tensor<50x70xi16>
      %r = tile.mul %t, %t : tensor<50x70xi16>, tensor<50x70xi16> -> tensor<50x70xi16>
      return %r : tensor<50x70xi16>
    }""",
    [kernels.random(rng, (41, 90), "i16"), np.int64(-3)],
)

# Weighing a grid must not run what an empty one never would.
kernels.check(
    """func.func @f(%m: memref<?xf32>, %n: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      scf.forall (%i) in (%n) {
        %end = affine.apply affine_map<(i)[n] -> ((i + 7) floordiv n)>(%i)[%n]
        scf.for %j = %c0 to %end step %c1 {
          %x = memref.load %m[%j] : memref<?xf32>
          memref.store %x, %m[%i] : memref<?xf32>
        }
      }
      return
    }""",
    [tiny, np.int64(0)],
    [tiny],
    FLAGS,
    ["--target=host"],
)
