# RUN: %python %s
"""A transformer as a front end writes it, with its weights as arguments and its loss as the result."""

import derivatives
import kernels
import models
import numerics
import numpy as np

LENGTH, WORDS, HEADS, WIDTH, HIDDEN = 5, 11, 2, 6, 7
rng = np.random.default_rng(0)
ids = rng.integers(WORDS, size=LENGTH)
wanted = np.eye(WORDS, dtype="f4")[np.roll(ids, -1)]
shapes = [(WORDS, WIDTH), (WIDTH,), *[(WIDTH, WIDTH)] * 3, (WIDTH, HIDDEN), (HIDDEN, WIDTH)]
weights = [kernels.random(rng, shape) / np.float32(2) for shape in shapes]

m = models.Model(*weights, ids, wanted)
table, gain, to_query, to_key, to_value, up, down, tokens, labels = m.arguments


def softmax(x, spec):
    most = m.generic(spec, [x], "%y = arith.maximumf %a, %out : f32", start="-1.0e30")
    powers = m.map("math.exp", m.map("arith.subf", x, most))
    return m.map("arith.divf", powers, m.sum(spec, powers))


lookup = f"""%row = arith.index_cast %a : i64 to index
             %column = linalg.index 1 : index
             %y = tensor.extract {table.name}[%row, %column] : {table.type}"""
x = m.generic("i->ij", [tokens], lookup, j=WIDTH)
squares = m.generic("ij->ij", [x], f"%y = math.fpowi %a, {m.scalar(2, 'i64')} : f32, i64")
normed = m.map("arith.mulf", m.map("arith.mulf", x, m.map("math.rsqrt", m.sum("ij->i0", squares))), gain)
query, key, value = (
    m.transpose(m.split(m.matmul(normed, w), 1, HEADS), 1, 0, 2) for w in (to_query, to_key, to_value)
)
attended = m.matmul(softmax(m.matmul(query, m.transpose(key, 0, 2, 1)), "ijk->ij0"), value)
x = m.map("arith.addf", x, m.merge(m.transpose(attended, 1, 0, 2), 1))
x = m.map("arith.addf", x, m.matmul(m.map("math.tanh", m.matmul(x, up)), down))
chances = softmax(m.matmul(x, m.transpose(table, 1, 0)), "ij->i0")
surprise = m.map("arith.negf", m.map("arith.mulf", m.map("math.log", chances), labels))
source = m.text(m.sum("ij->00", surprise)).replace("@main", "@f")

wide = [x.astype("f8") for x in weights]
derivatives.check(source.replace("f32", "f64"), [*wide, ids, wanted.astype("f8")], targets=["--target=host"])

both = derivatives.derive(source, "vjp=func=f wrt=0,1,2,3,4,5,6")
trained = []
for target in ("--target=host", "--target=neon", "--vlen=128", "--target=nvvm"):
    now, flags = weights, f"--numerics=tile {target}"
    for _ in range(3):
        gradients, _ = kernels.run(
            both, [*now, ids, wanted, np.ones((1, 1), "f4")], len(now), f"--entry=f_vjp {flags}"
        )
        now = [weight - gradient / np.float32(32) for weight, gradient in zip(now, gradients)]
    trained.append(now)
for others in trained[1:]:
    assert not any(map(numerics.difference, others, trained[0]))
before, after = (
    kernels.run(source, [*each, ids, wanted], 1, "--target=host")[0][0] for each in (weights, trained[0])
)
assert after < 0.9 * before, (before, after)
