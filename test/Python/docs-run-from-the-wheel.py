# RUN: %pytest %s
import re
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

WHEEL = next((Path(sys.prefix).parent / "python").glob("tile_compiler-*.whl"))


def blocks(page):
    return "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text()))


@pytest.fixture
def bare(tmp_path):
    """What makes a Python that has only the wheel and NumPy."""
    site = tmp_path / "site"
    zipfile.ZipFile(WHEEL).extractall(site)
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (site / part.name).symlink_to(part)
    return (
        f"import sys\nsys.path = [path for path in sys.path if '-packages' not in path] + [{str(site)!r}]\n"
    )


def test_the_readme_needs_only_numpy(examples, python, bare):
    assert python(bare + blocks(examples.parents[1] / "README.md")).stdout == "True\nTrue\n"


def test_the_manual_runs(examples, python, tmp_path):
    shutil.copy(examples / "linear.mlir", tmp_path)
    script = blocks(examples.parent / "python.md")
    assert script.count("assert") > 5
    python(script)


def test_what_is_missing_is_named(python, bare, tmp_path):
    attempt = (
        "try:\n    import tile\n    tile.compile('net.onnx')\nexcept ImportError as error:\n    print(error)"
    )
    assert "pip install 'tile-compiler[onnx]'" in python(bare + attempt).stdout
    (extension,) = (tmp_path / "site" / "tile").glob("_native*.so")
    extension.write_bytes(extension.read_bytes().replace(b"libMLIR.so", b"libGONE.so"))
    assert "apt install libllvm22 libmlir-22" in python(bare + attempt).stdout
