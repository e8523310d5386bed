# RUN: %python %s
import kernels
import numerics
import numpy as np

FLOATS = [0.0, -0.0, np.nan, np.inf, -np.inf, 1e-40, 0.99, -0.99, -1.5, 127.5, -128.5, 32768, 65519.9, 65520]
FLOATS += [2.0**31 - 1, -(2.0**31) - 1, 2.0**63, -(2.0**63), 1e300, 1 + 2**-11 + 2**-30, 1 + 2**-8 + 2**-30]
INTEGERS = [0, -1, 128, -129, 2049, 2**24 + 1, 2**30 + 2**22 + 1, 2**31, 2**63 - 1, -(2**63)]

rng = np.random.default_rng(0)
for name, dtype in numerics.TYPES.items():
    edges = numerics.cast(np.array(FLOATS if numerics.is_float(dtype) else INTEGERS), dtype)
    x = np.concatenate([edges, kernels.random(rng, 100, name)])
    results = ", ".join(f"tensor<?x{to}>" for to in numerics.TYPES)
    source = f"func.func @f(%x: tensor<?x{name}>) -> ({results}) {{\n"
    source += "".join(f"%{to} = tile.cast %x : tensor<?x{name}> -> tensor<?x{to}>\n" for to in numerics.TYPES)
    source += f"return {', '.join(f'%{to}' for to in numerics.TYPES)} : {results}\n}}"
    kernels.check(source, [x], [numerics.cast(x, to) for to in numerics.TYPES.values()])
