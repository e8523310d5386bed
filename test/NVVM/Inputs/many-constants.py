"""Prints a grid that adds 110 constants, of which the nth is [n, 2n, 3n].

Their addresses and extents are more parameters than a kernel may have.
"""

COUNT = 110
TILE = "tensor<3xi32>"
for n in range(1, COUNT + 1):
    print(f"memref.global constant @c{n} : memref<3xi32> = dense<[{n}, {2 * n}, {3 * n}]>")
print("func.func @addConstants(%out: memref<3xi32>) {")
print("scf.forall (%i) in (1) {")
print(f"%sum0 = arith.constant dense<0> : {TILE}")
for n in range(1, COUNT + 1):
    print(f"%c{n} = memref.get_global @c{n} : memref<3xi32>")
    print(f"%term{n} = tile.load %c{n} : memref<3xi32> -> {TILE}")
    print(f"%sum{n} = tile.add %sum{n - 1}, %term{n} : {TILE}, {TILE} -> {TILE}")
print(f"tile.store %sum{COUNT}, %out : {TILE}, memref<3xi32>")
print("}\nreturn\n}")
