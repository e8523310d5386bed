"""Prints the kernels that math-error-is-as-documented.c measures."""

UNARY = """sqrt rsqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan
sinh cosh tanh asinh acosh atanh erf erfc""".split()
EXPONENTS = {"minus63": -63, "minus3": -3, "minus2": -2, "plus3": 3, "plus4": 4, "plus5": 5}


def kernel(name, arguments, body):
    print(f"func.func @{name}_{element}({arguments}) -> {t} {{\n{body}\nreturn %r : {t}\n}}")


for element in ("f32", "f64"):
    t, whole = f"tensor<?x{element}>", "tensor<?xi64>"
    for op in UNARY:
        kernel(op, f"%x: {t}", f"%r = math.{op} %x : {t}")
    for op in ("atan2", "powf"):
        kernel(op, f"%x: {t}, %y: {t}", f"%r = math.{op} %x, %y : {t}")
    kernel("fpowi", f"%x: {t}, %n: {whole}", f"%r = math.fpowi %x, %n : {t}, {whole}")
    for name, n in EXPONENTS.items():
        body = f"""%n = arith.constant {n} : i64
          %r = linalg.map ins(%x : {t}) outs(%x : {t}) (%a: {element}, %unused: {element}) {{
            %power = math.fpowi %a, %n : {element}, i64
            linalg.yield %power : {element}
          }}"""
        kernel(name, f"%x: {t}", body)
