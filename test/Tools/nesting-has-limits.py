# RUN: %python %s
"""Up to each limit the tools work. Far past it, where a stack would overflow, they refuse."""

from commands import accepts, refuses

TOO_DEEP = "error: brackets, aliases and affine operators nest at most 512 deep"
STORE = "%x = arith.constant 7 : i32\nmemref.store %x, %m[] : memref<i32>\n"


def function(name, depth, body):
    opening, closing = "scf.if %c {\n" * depth, "}\n" * depth
    return f"func.func {name}(%c: i1, %m: memref<i32>) {{\n{opening}{body}{closing}return\n}}\n"


def call(name):
    return f"func.call {name}(%c, %m) : (i1, memref<i32>) -> ()\n"


def marked(attribute):
    return f"module attributes {{my.mark = {attribute}}} {{}}"


def aliases(n):
    return "!t0 = f32\n" + "".join(f"!t{i + 1} = tuple<!t{i}>\n" for i in range(n)) + marked(f"!t{n}")


forms = [
    lambda n: function("@f", n, STORE),
    lambda n: marked("[" * n + "]" * n),
    lambda n: marked("tuple<" * n + ">" * n),
    lambda n: marked(f"affine_map<(d) -> ({'(' * n}d{')' * n})>"),
    lambda n: marked(f"affine_map<(d) -> ({'- ' * n}d)>"),
    lambda n: marked(f"affine_map<(d)[s] -> (d{' floordiv s' * n})>"),
    lambda n: "module {} loc(" + '"name"(' * n + "unknown" + ")" * (n + 1),
    aliases,
]
for form in forms:
    accepts("tile-opt", "--mlir-print-debuginfo", source=form(500))
    refuses(TOO_DEEP, "tile-opt", source=form(100_000))
refuses(f"<stdin>:513:11: {TOO_DEEP}", "tile-compile", "-", source=forms[0](513))
refuses(TOO_DEEP, "tile-run", "-", source=forms[0](100_000))
deep_bytecode = accepts("mlir-opt", "--emit-bytecode", source=forms[0](600))
refuses("nested more than 512 deep", "tile-compile", "-", source=deep_bytecode)

doubling = "!t0 = f32\n" + "".join(f"!t{i + 1} = tuple<!t{i}, !t{i}>\n" for i in range(60))
refuses("<stdin>:20:20: error: this alias expands to more than 1000000", "tile-opt", source=doubling)

# What only looks deep is not.
flat = "// " + "(" * 600 + "\n" + marked(f'["{"[" * 600}", dense<[{"-1, " * 600}0]> : tensor<601xi8>]')
accepts("tile-compile", "-", source=flat + "\n" * 2)
accepts(
    "tile-opt",
    source="func.func @f() {\n"
    + "".join(f"%a-{i} = arith.constant -1 : i8\n" for i in range(600))
    + "return }",
)

run = ["tile-run", "-", "--target=all", "--vlen=128", "--input=1", "--input=0"]
assert b"i32 = 7" in accepts(*run, source=function("@f", 40, call("@g")) + function("private @g", 60, STORE))
refuses("<stdin>:103:6: error: 'arith.constant' op is inside more than 100", *run, source=forms[0](101))
refuses(
    "<stdin>:43:1: error: inlining this call nests regions more than 100 deep",
    *run,
    source=function("@f", 41, call("@g")) + function("private @g", 60, STORE),
)


def chain(length, calls_each):
    links = (function(f"private @f{i}", 0, call(f"@f{i + 1}") * calls_each) for i in range(length))
    return function("@f", 0, call("@f0")) + "".join(links) + function(f"private @f{length}", 0, STORE)


assert b"i32 = 7" in accepts(
    "tile-run", "-", "--target=host", "--input=1", "--input=0", source=chain(3000, 1)
)
refuses("inlining this call makes more than 1000000 ops", "tile-compile", "-", source=chain(70, 2))
