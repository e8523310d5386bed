"""Seeded changes to MLIR text and to binary files. Many of the changed texts still verify."""

import re

NUMBER = r"(?:(?<![\w%#^.@$])|(?<=[\d?]x))\d+(?![\d.])"
ELEMENT = r"(?:\b|(?<=[\d?]x))(?:b?f\d\d|i\d\d?|index)\b"
ARRAY = r"\b(?:tensor|memref)<[^<>]*>"
VALUE = r"%\w+"
OP = r"\b(?:tile|rvv|arith|math|tensor|memref|scf|linalg|affine|gpu)\.[a-z_]+"
TOKEN = rf'"[^"\n]*"|{VALUE}|[@#!^]?[\w.]+|->|\S'

NUMBERS = (
    "0 0 1 1 2 3 7 33 64 65 4097 -1 65536 2147483648 4294967296 281474976710656 9223372036854775807".split()
)
ELEMENTS = (
    "f16 bf16 f32 f64 i8 i16 i32 i64 i1 index".split() * 3 + "i0 i128 ui8 f80 f8E5M2 complex<f32>".split()
)
LAYOUTS = ["strided<[{}]>", "strided<[{}], offset: ?>", "strided<[{}], offset: 5>"]
NAMES = [
    '"a*/b"',
    '"a\\0Ab"',
    '"a\\00b"',
    '"-o"',
    '""',
    "malloc",
    "memset",
    "main",
    "llvm.trap",
    "tileGpuFree",
]
MARKS = "signature names written in_place errors shapes stream shared task threads outlined".split()
ATTRIBUTES = ["unit", "7", '"x"', "[1, []]", "array<i64: 9>", "f32", "() -> ()", "(f32) -> tensor<2xf32>"]
WRAPPERS = [
    "scf.forall (%w{n}) in (3) {{",
    "scf.forall (%w{n}, %v{n}) in (0, 2) {{",
    "%w{n} = arith.constant true\nscf.if %w{n} {{",
    "%w{n} = arith.constant 2 : index\n%v{n} = arith.constant 9 : index\n"
    "scf.for %u{n} = %w{n} to %v{n} step %w{n} {{",
    "scf.execute_region {{",
]


def replace_one(rng, text, pattern, new):
    """`new` maps the old text to the new. Without it, another match takes the place."""
    matches = list(re.finditer(pattern, text))
    if not matches:
        return text
    old = rng.choice(matches)
    return text[: old.start()] + (new(old[0]) if new else rng.choice(matches)[0]) + text[old.end() :]


def replace_all(rng, text, pattern, new):
    """Changes every copy of one match, which tends to keep the types consistent."""
    matches = re.findall(pattern, text)
    if not matches:
        return text
    old = rng.choice(matches)
    changed = new(old) if new else rng.choice(matches)
    return re.sub(pattern, lambda match: changed if match[0] == old else match[0], text)


def other_array(rng, old):
    kind, inside = old[:-1].split("<")
    *extents, element = re.split(r"(?<=[\d?*])x", inside)
    strides = ", ".join(rng.choice(["?", "?", *NUMBERS]) for _ in extents)
    if kind == "memref" and rng.random() < 0.5:
        return f"memref<{inside}, {rng.choice([*LAYOUTS, '3']).format(strides)}>"
    extents = rng.choice(
        [
            [rng.choice([extent, "?"]) for extent in extents],
            [rng.choice([extent, "0", "1"]) for extent in extents],
            [rng.choice(["1", "?", "2"]), *extents],
            extents[1:],
            extents[::-1],
            ["*"],
        ]
    )
    return f"{kind}<{'x'.join([*extents, element])}>"


def change_tokens(rng, text):
    pattern, new = rng.choice(
        [
            (NUMBER, lambda _: rng.choice(NUMBERS)),
            (NUMBER, lambda _: rng.choice(NUMBERS)),
            (r"\?(?=x)", lambda _: rng.choice(NUMBERS)),
            (r"\d+(?=x)", lambda _: "?"),
            (ELEMENT, lambda _: rng.choice(ELEMENTS)),
            (ARRAY, lambda old: other_array(rng, old)),
            (ARRAY, lambda old: other_array(rng, old)),
            (ARRAY, None),
            (OP, None),
            (r"@\w+", lambda _: "@" + rng.choice(NAMES)),
        ]
    )
    return rng.choice([replace_all, replace_all, replace_one])(rng, text, pattern, new)


def change_use(rng, text):
    return replace_one(rng, text, rf"{VALUE}(?!\w| =|:)", None)


def change_loops(rng, text):
    if rng.random() < 0.3:
        return replace_one(rng, text, r"parallel|reduction", lambda _: rng.choice(["parallel", "reduction"]))
    forms = [
        "0",
        "d0",
        "d1",
        "{} + 1",
        "{} * 2",
        "{} + d0",
        "{} floordiv 2",
        "{} mod 3",
        "{} mod 0",
        "2 - {}",
    ]
    return replace_one(rng, text, r"\b[a-z]\d?(?=[\w, ]*\)>)", lambda old: rng.choice(forms).format(old))


def change_lines(rng, text):
    lines = text.split("\n")
    first = rng.randrange(len(lines))
    last = min(first + rng.choice([1, 1, 2, 4, 8]), len(lines))
    span, n = lines[first:last], rng.randrange(1000)
    defined = set(re.findall(rf"({VALUE})(?::\d+)? =", "\n".join(span)))
    copy = [re.sub(VALUE, lambda m: f"%m{n}{m[0][1:]}" if m[0] in defined else m[0], line) for line in span]
    wrapper = rng.choice(WRAPPERS).format(n=n)
    end = "scf.yield }" if "execute" in wrapper else "}"
    lines[first:last] = rng.choice(
        [[], span[::-1], span + copy, [*span, wrapper, *copy, end], [wrapper, *span, end]]
    )
    return "\n".join(lines)


def change_function(rng, text):
    mark = f"tile.{rng.choice(MARKS)} = {rng.choice(ATTRIBUTES)}"
    pattern, new = rng.choice(
        [
            (r"func\.func (?=@)", lambda old: old + "private "),
            (r"func\.func (?=@)", lambda old: f"func.func private @bare(tensor<?xf32>) -> f32\n{old}"),
            (r"\n *return\b", lambda old: "\ncf.br ^next\n^next:" + old),
            (r"func\.func .*\{(?=\n)", lambda old: f"{old[:-1]} attributes {{{mark}}} {{"),
            (r"tile\.\w+ = (?:array<.*?>|\[.*?\])", lambda _: mark),
        ]
    )
    return replace_one(rng, text, pattern, new)


def break_syntax(rng, text):
    return replace_one(rng, text, TOKEN, rng.choice([None, lambda _: "", lambda old: f"{old} {old}"]))


def mutate_text(rng, text):
    changes = [change_tokens, change_use, change_lines, change_loops, change_function, break_syntax]
    wanted = rng.choice([1, 1, 1, 2, 2, 3])
    while wanted:
        changed = rng.choices(changes, weights=[10, 4, 5, 2, 2, 1])[0](rng, text)
        wanted -= changed != text
        text = changed
    return text


def mutate_bytes(rng, data):
    for _ in range(rng.choice([1, 1, 2])):
        at = rng.randrange(len(data) or 1)
        old = data[at] if data else 0
        byte = bytes(
            [rng.choice([0, 1, 255, rng.randrange(256), (old + 2) % 256, old ^ 1 << rng.randrange(8)])]
        )
        head, tail = data[:at], data[at + 1 :]
        data = rng.choices([head + byte + tail, head + tail, head + byte + data[at:], head], [12, 1, 1, 1])[0]
    return data
