# RUN: rm -rf %t && mkdir -p '%t/a folder' && cd '%t/a folder' && %python %s
import codecs
import io
from pathlib import Path

import numpy as np
from commands import accepts, refuses

SOURCE = "// é\nfunc.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {\n  return %x : tensor<?x?xf32>\n}\n"
windows = SOURCE.replace("\n", "\r\n")
for tool in ("tile-opt", "tile-compile"):
    plain = accepts(tool, "-", source=SOURCE)
    for text in (windows.encode(), windows.encode("utf-16"), codecs.BOM_UTF8 + windows.encode()):
        Path("my kernel.mlir").write_bytes(text)
        assert accepts(tool, "my kernel.mlir") == plain
    refuses(
        "<stdin>:3:10: error: ", tool, "-", source=codecs.BOM_UTF8 + windows.replace("n %x", "n %y").encode()
    )


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


# One kernel returns each form of each array.
x = np.arange(15, dtype="f4").reshape(3, 5)
cube = np.arange(24).reshape(2, 3, 4)
arrays = [("3x5xf32", x), ("?x?xf32", x[:0]), ("?x?xf32", x[:, :0]), ("f32", np.array(1.5, "f4"))]
elements = {"f16": "f2", "f64": "f8", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8"}
arrays += [(f"?x3x?x{element}", cube.astype(dtype)) for element, dtype in elements.items()]
types = [f"tensor<{shape}>" for shape, _ in arrays] + ["f64"]
arrays = [array for _, array in arrays] + [np.array(-2.5)]
values = [f"%{i}" for i in range(len(types))]
arguments = ", ".join(f"{value}: {declared}" for value, declared in zip(values, types))
identity = (
    f"func.func @f({arguments}) -> ({', '.join(types)}) {{ return {', '.join(values)} : {', '.join(types)} }}"
)
for version, order, byte_order in [(1, "C", "<"), (2, "F", "<"), (3, "C", ">"), (1, "F", ">")]:
    flags = []
    for i, array in enumerate(arrays):
        form = array.astype(array.dtype.newbyteorder(byte_order), order=order)
        Path(f"in {i}.npy").write_bytes(saved(form, (version, 0)))
        flags += [f"--input=in {i}.npy", f"--output=out {i}.npy"]
    accepts("tile-run", "-", "--target=host", *flags, source=identity)
    for i, array in enumerate(arrays):
        assert Path(f"out {i}.npy").read_bytes() == saved(np.array(array, order="C")), (version, order, i)
for path in Path().glob("*.npy"):
    path.unlink()

archive = io.BytesIO()
np.savez(archive, x)
CURE = "but tensor<?x?xf32> needs float32; save it with astype(np.float32)"
for contents, message in [
    (saved(x.astype("f8")), f"my kernel.mlir:2:14: error: argument 0: 'in put.npy' holds float64, {CURE}"),
    (saved(x.astype("u1")), f"argument 0: 'in put.npy' holds uint8, {CURE}"),
    (saved(x.astype("c8")), f"holds complex64, {CURE}"),
    (saved(x.astype("U3")), f"holds the dtype <U3, {CURE}"),
    (saved(x[0]), "argument 0: 'in put.npy' is 5xf32, which does not fit tensor<?x?xf32>; reshape it"),
    (saved(x.astype([("a", "f4")])), "does not describe a plain array"),
    (saved(x.astype(object)), "pickled"),
    (archive.getvalue(), "it is an .npz archive"),
    (saved(x)[:-1], "truncated"),
    (saved(x)[:20], "truncated"),
    (saved(x).replace(b"(3, 5), }" + b" " * 20, b"(99999999999, 99999999999), }"), "truncated"),
    (saved(x).replace(b"(3, 5), }" + b" " * 8, b"(99999, 99999), }"), "truncated"),
    (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "its header claims to be 4294967295 bytes long"),
    (b"", "not a .npy file"),
]:
    Path("in put.npy").write_bytes(contents)
    refuses(message, "tile-run", "my kernel.mlir", "--input=in put.npy", "--output=out put.npy")
    assert sorted(path.name for path in Path().iterdir()) == ["in put.npy", "my kernel.mlir"]
