# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
import io
import struct
import warnings
import zipfile
from pathlib import Path

import numpy as np
from commands import accepts, refuses

Path("f.mlir").write_text("""
func.func @f(%x: tensor<?x?xf32>, %row: tensor<5xf32>) -> (tensor<?x?xf32>, tensor<5xf32>) {
  %y = tile.sub %x, %row : tensor<?x?xf32>, tensor<5xf32> -> tensor<?x?xf32>
  return %y, %row : tensor<?x?xf32>, tensor<5xf32>
}""")
RUN = ["tile-run", "f.mlir", "--target=host", "--output=out.npz"]
# It is longer than the piece that is read for its header.
x = np.random.default_rng(0).standard_normal((4001, 5)).astype("f4")
row = np.arange(5, dtype="f4")


def check(*inputs, rows=x):
    accepts(*RUN, *(f"--input={each}" for each in inputs))
    with np.load("out.npz") as outputs:
        assert list(outputs) == ["out0", "out1"]
        assert np.array_equal(outputs["out0"], rows - row) and np.array_equal(outputs["out1"], row)
    Path("out.npz").unlink()


def refused(message, *inputs):
    refuses(message, *RUN, *(f"--input={each}" for each in inputs or ["in.npz"]))
    assert not Path("out.npz").exists()


np.savez("in.npz", x, row)
check("in.npz")
np.savez_compressed("in.npz", out0=row, in1=row, in0=np.asfortranarray(x).astype(">f4"))
check("in.npz")
np.savez("in.npz", x[:0], row=row, notes=np.array("unused"))
check("in.npz", rows=x[:0])
# With this limit, Python writes the records that an archive over 4 GiB has.
limit, zipfile.ZIP64_LIMIT = zipfile.ZIP64_LIMIT, 10
np.savez_compressed("in.npz", b=row, a=x)
zipfile.ZIP64_LIMIT = limit
assert b"PK\x06\x06" in Path("in.npz").read_bytes()
np.savez("one.npz", anything=row)
check("in.npz:a", "one.npz")

refused("f.mlir:2:14: error: argument 0: 'in.npz' has no x or arr_0 or in0, only b, a; give each")
refused("'in.npz' has no array 'c'; it holds b, a", "in.npz:c", "0")
refused("'in.npz' holds b, a; choose one with --input=in.npz:KEY", "in.npz", "0")
refused("'in.npz:a' is 4001x5xf32, which does not fit tensor<5xf32>", "in.npz:a", "in.npz:a")
refuses("would replace an input", *RUN[:3], "--input=in.npz:a", "--input=0", "--output=in.npz")
refuses("would hold all the outputs", *RUN, "--output=more.npy")
np.savez("in.npz", x, row, x=x)
refused("has x and arr_0, and each could be meant")
np.savez("in.npz", x, row, row)
refused("holds arr_2, but 'f' has only 2 arguments")
np.savez("in.npz", x.astype("f8"), row)
refused("'in.npz:arr_0' holds float64, but tensor<?x?xf32> needs float32")


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def archive(first, method=zipfile.ZIP_DEFLATED, second="row.npy"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as packed, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        packed.writestr("x.npy", first)
        packed.writestr(second, saved(row))
    return file.getvalue()


def claiming(size, contents):
    """Changes the first entry's size in the directory."""
    place = contents.index(b"PK\x01\x02") + 24
    return contents[:place] + struct.pack("<I", size) + contents[place + 4 :]


def flipped(contents):
    return contents[:70000] + bytes([contents[70000] ^ 1]) + contents[70001:]


small, zeros = saved(x[:1]), bytes(1 << 24)
boasts = small.replace(b"(1, 5), }" + b" " * 8, b"(200000000, 5), }")
for contents, message in [
    (b"text", "it is not an .npz archive"),
    (archive(saved(x))[:-30], "or is truncated"),
    (flipped(archive(saved(x), zipfile.ZIP_STORED)), "the archive is damaged: CRC error"),
    (flipped(archive(saved(x))), "the archive is damaged"),
    (archive(small, second="x.npy"), "two arrays called 'x'"),
    (archive(small, zipfile.ZIP_BZIP2), "not compressed as np.savez_compressed"),
    (archive(zeros), "not a .npy file"),
    (archive(small + zeros), "the entry holds more than its array"),
    (claiming(len(small), archive(small + zeros)), "longer than its entry says"),
    (archive(boasts), "too few for its shape"),
    (claiming(128 + 4 * 10**9, archive(boasts)), "an entry claims to hold 4000000128 bytes"),
]:
    Path("in.npz").write_bytes(contents)
    refused(message)
