# RUN: rm -rf %t && mkdir -p '%t/a folder' && cd '%t/a folder' && %python %s
import io
import subprocess
from pathlib import Path

import numpy as np

SOURCE = "func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {\n  return %x : tensor<?x?xf32>\n}\n"
Path("my kernel.mlir").write_bytes(b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode())


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def copy(contents):
    Path("in put.npy").write_bytes(contents)
    Path("out put.npy").unlink(missing_ok=True)
    command = ["tile-run", "my kernel.mlir", "--target=host", "--input=in put.npy", "--output=out put.npy"]
    return subprocess.run(command, capture_output=True, text=True, errors="replace")


x = np.arange(15, dtype="f4").reshape(3, 5)
forms = [(x, saved(x, (major, 0))) for major in (1, 2, 3)]
forms += [(x, saved(np.asfortranarray(x))), (x, saved(x.astype(">f4"))), (x[:0], saved(x[:0]))]
for array, contents in forms:
    assert copy(contents).returncode == 0
    assert Path("out put.npy").read_bytes() == saved(array)

for contents, message in [
    (saved(x.astype("f8")), "argument 0: 'in put.npy' holds float64, but tensor<?x?xf32> needs float32"),
    (saved(x.astype("u1")), "its dtype '|u1' is not a float or a signed integer"),
    (saved(x.astype(object)), "pickled"),
    (saved(x)[:-1], "truncated"),
    (saved(x)[:20], "truncated"),
    (saved(x).replace(b"(3, 5), }" + b" " * 20, b"(99999999999, 99999999999), }"), "truncated"),
    (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "its header claims to be 4294967295 bytes long"),
    (b"", "not a .npy file"),
]:
    done = copy(contents)
    assert done.returncode == 1 and message in done.stderr, done
    assert sorted(path.name for path in Path().iterdir()) == ["in put.npy", "my kernel.mlir"]

rng = np.random.default_rng(0)
for _ in range(60):
    damaged = bytearray(saved(x))
    damaged[rng.integers(75)] = rng.choice(list(b"\x00\xff'(),:{}9 -"))
    assert copy(damaged).returncode in (0, 1), damaged
