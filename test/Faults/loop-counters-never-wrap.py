# RUN: %python %s
import kernels
import numpy as np

MOST = 2**63 - 1
# A type, whether it is unsigned, and the bounds.
LOOPS = [
    ("i16", False, 0, 32000, 3000),
    ("i8", False, -128, 127, 100),
    ("i8", True, 10, 255, 200),
    ("i32", False, 2**31 - 3, 2**31 - 1, 1),
    ("index", False, MOST - 10, MOST, 4),
    ("index", False, -MOST - 1, MOST, MOST),
    ("index", True, MOST, 2**64 - 1, 2**62),
    ("index", False, 5, 5, 2),
]


def bits_of(value, name):
    size = 8 if name == "index" else int(name[1:]) // 8
    return np.array(value % 2 ** (8 * size), f"u{size}").view(f"i{size}")


for is_constant in (False, True):
    parameters, inputs, body, expected = [], [], "", []
    for n, (name, is_unsigned, *bounds) in enumerate(LOOPS):
        for role, value in zip(("from", "to", "step"), bounds):
            if is_constant:
                body += f"%{role}{n} = arith.constant {bits_of(value, name)} : {name}\n"
            else:
                parameters.append(f"%{role}{n}: {name}")
                inputs.append(bits_of(value, name))
        body += f"""%r{n}:2 = scf.for {"unsigned" * is_unsigned} %i = %from{n} to %to{n} step %step{n}
            iter_args(%count = %zero, %last = %from{n}) -> (i32, {name}) : {name} {{
          %more = arith.addi %count, %one : i32
          scf.yield %more, %i : i32, {name}
        }}
        """
        counters = range(*bounds)
        expected += [np.int32(len(counters)), bits_of(counters[-1] if counters else bounds[0], name)]
    types = ", ".join(f"i32, {name}" for name, *_ in LOOPS)
    source = f"""
    func.func @f({", ".join(parameters + ["%hits: memref<2xi32>"])}) -> ({types}) {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %ones = arith.constant dense<1> : tensor<2xi32>
      {body}
      scf.forall (%i, %j) = (%from4, %from5) to (%to4, %to5) step (%step4, %step5) {{
        tile.atomic_add %ones, %hits : tensor<2xi32>, memref<2xi32>
      }}
      scf.parallel (%i) = (%from5) to (%to5) step (%step5) {{
        tile.atomic_add %ones, %hits : tensor<2xi32>, memref<2xi32>
      }}
      affine.for %i = {-MOST} to {MOST} step {2**62} {{
        tile.atomic_add %ones, %hits : tensor<2xi32>, memref<2xi32>
      }}
      return {", ".join(f"%r{n}#0, %r{n}#1" for n in range(len(LOOPS)))} : {types}
    }}"""
    targets = ("--target=host", "--vlen=128 --threads=2", "--target=nvvm")
    kernels.check(source, [*inputs, np.int32([0, 5])], [*expected, np.int32([16, 21])], targets=targets)

WIDE = f"""
func.func @f(%x: f32, %step: index) -> f32 {{
  %from = arith.constant {-MOST} : index
  %to = arith.constant {MOST} : index
  %r = scf.for %i = %from to %to step %step iter_args(%sum = %x) -> f32 {{
    %next = arith.addf %sum, %x : f32
    scf.yield %next : f32
  }}
  return %r : f32
}}"""
gradient = kernels.tool("tile-opt", "--tile-vjp=func=f", source=WIDE)
inputs = [np.float32(3), np.int64(2**62), np.float32(1)]
kernels.check(gradient, inputs, [np.float32(5)], "--entry=f_vjp", kernels.TARGETS[:1])
