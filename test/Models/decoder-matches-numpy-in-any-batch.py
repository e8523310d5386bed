# RUN: %python %s
"""One layer of a language model: token ids and a padding mask go in, and logits come out."""

import kernels
import models
import numpy as np

BATCH, LENGTH, WORDS, HEADS, HEAD, HIDDEN = 3, 7, 29, 2, 10, 33
WIDTH, HALF = HEADS * HEAD, HEAD // 2
LOWEST = "0xFF800000"

rng = np.random.default_rng(0)


def matrix(rows, columns):
    return kernels.random(rng, (rows, columns)) / np.float32(columns**0.5)


table, up, down = matrix(WORDS, WIDTH), matrix(HIDDEN, WIDTH), matrix(WIDTH, HIDDEN)
to_query, to_key, to_value, to_output = (matrix(WIDTH, WIDTH) for _ in range(4))
gains = rng.uniform(0.5, 1.5, (2, WIDTH)).astype("f4")
frequencies = np.tile(100 ** (-np.arange(HALF) / HALF), 2).astype("f4")


def reference(ids, mask):
    def norm(x, gain):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6) * gain

    def heads(x):
        return x.reshape(-1, LENGTH, HEADS, HEAD).swapaxes(1, 2)

    def rotate(x):
        angles = np.arange(LENGTH)[:, None] * frequencies
        return x * np.cos(angles) + np.concatenate([-x[..., HALF:], x[..., :HALF]], -1) * np.sin(angles)

    x = table[ids].astype("f8")
    query, key, value = (heads(norm(x, gains[0]) @ w.T) for w in (to_query, to_key, to_value))
    scores = np.exp(rotate(query) @ rotate(key).swapaxes(2, 3) * HEAD**-0.5)
    scores *= np.tri(LENGTH) * mask[:, None, None, :]
    x += (scores / scores.sum(-1, keepdims=True) @ value).swapaxes(1, 2).reshape(x.shape) @ to_output.T
    hidden = norm(x, gains[1]) @ up.T
    x += hidden / (1 + np.exp(-hidden)) @ down.T
    return x @ table.T


def decoder(*inputs):
    m = models.Model(*inputs)
    ids, mask = m.arguments
    batch = ids.shape[0]

    def linear(x, weights):
        return m.split(m.matmul(m.merge(x, 0), m.transpose(weights, 1, 0)), 0, batch)

    def norm(x, gain):
        squares = m.generic("ijk->ijk", [x], f"%y = math.fpowi %a, {m.scalar(2, 'i64')} : f32, i64")
        mean = m.map("arith.divf", m.sum("ijk->ij0", squares), f"{WIDTH}.0")
        scale = m.map("math.rsqrt", m.map("arith.addf", mean, "1.0e-6"))
        return m.map("arith.mulf", m.map("arith.mulf", x, scale), m.weight(gain))

    def heads(x):
        return m.merge(m.transpose(m.split(x, 2, HEADS), 0, 2, 1, 3), 0)

    def half(x, offset):
        shape = [*x.shape[:2], HALF]
        text = f"tensor.extract_slice {x.name}[0, 0, {offset}] {shape} [1, 1, 1] : {x.type} to $type"
        return m.op(text, shape)

    def rotate(x):
        low, high = half(x, 0), m.map("arith.negf", half(x, HALF))
        text = f"tensor.concat dim(2) {high.name}, {low.name} : ({high.type}, {low.type}) -> $type"
        turned = m.op(text, x.shape)
        return m.map("arith.addf", m.map("arith.mulf", x, cosines), m.map("arith.mulf", turned, sines))

    def softmax(x):
        most = m.generic("ijkl->ijk0", [x], "%y = arith.maximumf %a, %out : f32", start=LOWEST)
        powers = m.map("math.exp", m.map("arith.subf", x, most))
        return m.map("arith.divf", powers, m.sum("ijkl->ijk0", powers))

    embedding = m.weight(table)
    gather = f"""%row = arith.index_cast %a : i64 to index
                 %column = linalg.index 2 : index
                 %y = tensor.extract {embedding.name}[%row, %column] : {embedding.type}"""
    x = m.generic("ij->ijk", [ids], gather, k=WIDTH)

    count = """%index = linalg.index 0 : index
               %integer = arith.index_cast %index : index to i64
               %y = arith.sitofp %integer : i64 to f32"""
    positions = m.generic("->ij", [], count, i=LENGTH, j=1)
    angles = m.map("arith.mulf", positions, m.weight(frequencies))
    sines, cosines = m.map("math.sin", angles), m.map("math.cos", angles)

    causal = """%query = linalg.index 1 : index
                %key = linalg.index 2 : index
                %earlier = arith.cmpi sle, %key, %query : index
                %y = arith.andi %a, %earlier : i1"""
    visible = m.generic("ik->ijk", [mask], causal, "i1", j=LENGTH)

    normed = norm(x, gains[0])
    query, key, value = (heads(linear(normed, m.weight(w))) for w in (to_query, to_key, to_value))
    scores = m.split(m.matmul(rotate(query), m.transpose(rotate(key), 0, 2, 1)), 0, batch)
    scores = m.map("arith.mulf", scores, str(HEAD**-0.5))
    scores = m.generic(
        "ikl,ijkl->ijkl", [visible, scores], f"%y = arith.select %a, %b, {m.scalar(LOWEST)} : f32"
    )
    attended = m.split(m.matmul(m.merge(softmax(scores), 0), value), 0, batch)
    x = m.map("arith.addf", x, linear(m.merge(m.transpose(attended, 0, 2, 1, 3), 2), m.weight(to_output)))

    hidden = linear(norm(x, gains[1]), m.weight(up))
    gate = m.map("arith.addf", m.map("math.exp", m.map("arith.negf", hidden)), "1.0")
    x = m.map("arith.addf", x, linear(m.map("arith.divf", hidden, gate), m.weight(down)))
    return m.text(linear(x, embedding))


inputs = [rng.integers(WORDS, size=(BATCH, LENGTH)), np.arange(LENGTH) < np.array([[7], [2], [5]])]
models.check(decoder, inputs, reference(*inputs))
