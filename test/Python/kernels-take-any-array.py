# RUN: %pytest %s
"""tile.compile of MLIR, and the call of it."""

import ctypes
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
import tile

TARGETS = ["host", "rvv", "nvvm", "neon"]
DOUBLE_INTO = """
func.func @double(%x: memref<?x?xf32>, %y: memref<?x?xf32{layout}>) {{
  %t = tile.load %x : memref<?x?xf32> -> tensor<?x?xf32>
  %r = tile.add %t, %t : tensor<?x?xf32>, tensor<?x?xf32> -> tensor<?x?xf32>
  tile.store %r, %y : tensor<?x?xf32>, memref<?x?xf32{layout}>
  return
}}"""


def identity(type):
    return tile.compile(f"func.func @same(%x: {type}) -> {type} {{ return %x : {type} }}")


@pytest.fixture
def layer(examples):
    return tile.compile(examples / "linear.mlir")


@pytest.mark.parametrize("target", TARGETS)
def test_each_target_gives_the_references_bits(target, examples, random):
    x, w, b = random(13, 7), random(7, 19), random(19)
    expected = tile.compile(str(examples / "linear.mlir"), target="reference")(x, w, b)
    np.testing.assert_allclose(expected, np.maximum(x @ w + b, 0), atol=1e-5)
    kernel = tile.compile((examples / "linear.mlir").read_text(), target=target)
    for _ in range(2):
        assert kernel(x, bias=b, weights=w).tobytes() == expected.tobytes()
    assert kernel(x[:0], w, b).shape == (0, 19)
    with pytest.raises(tile.Error, match=r"(?s)<mlir>:3.*7 and 6.*'x' has shape \(13, 7\).*'weights'"):
        kernel(x, w[1:], b)


def test_any_layout_is_read(layer, random):
    x, w, b = random(6, 5), random(5, 4), random(4)
    expected = layer(x, w, b).tobytes()
    frozen = x.copy()
    frozen.flags.writeable = False
    misaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    packed = np.zeros(x.shape, [("value", "f4"), ("flag", "u1")])
    packed["value"] = x
    spread = np.repeat(x, 2, axis=1)[:, ::2]
    for same in (
        np.asfortranarray(x),
        spread,
        x[::-1].copy()[::-1],
        frozen,
        x.astype(">f4"),
        misaligned,
        packed["value"],
        x.tolist(),
    ):
        assert layer(same, w, b).tobytes() == expected
    assert layer(x, w, np.broadcast_to(b[0], 4)).tobytes() == layer(x, w, np.full(4, b[0])).tobytes()


@pytest.mark.parametrize("target", ["host", "rvv", "nvvm"])
@pytest.mark.parametrize("layout", ["", ", strided<[?, ?], offset: ?>", ", strided<[40, 2]>"])
def test_writes_reach_the_callers_view(target, layout, random):
    double = tile.compile(DOUBLE_INTO.format(layout=layout), target=target)
    x, whole = random(3, 4), np.zeros((8, 6), np.float32)
    assert double(x, whole[1::2, ::-2].T) is None
    expected = np.zeros_like(whole)
    expected[1::2, ::-2] = 2 * x.T
    assert (whole == expected).all()


def test_an_input_may_overlap_what_is_written(random):
    double, x = tile.compile(DOUBLE_INTO.format(layout="")), random(50, 40)
    before = x.copy()
    double(x[:-1], x[1:])
    assert (x[1:] == 2 * before[:-1]).all()


def test_nothing_is_copied(random):
    peek = tile.compile("""func.func @peek(%x: memref<?xf32, strided<[?], offset: ?>>) -> f32 {
      %c0 = arith.constant 0 : index
      %v = memref.load %x[%c0] : memref<?xf32, strided<[?], offset: ?>>
      return %v : f32 }""")
    # A copy of this would take four terabytes.
    assert peek(np.broadcast_to(np.float32(3), 2**40)) == 3


@pytest.mark.parametrize(
    "element, dtype",
    [
        ("i1", bool),
        ("i8", np.int8),
        ("ui16", np.uint16),
        ("i32", np.int32),
        ("index", np.int64),
        ("ui64", np.uint64),
    ]
    + [("f16", np.float16), ("bf16", ml_dtypes.bfloat16), ("f32", np.float32), ("f64", np.float64)],
)
def test_every_element_type_passes(element, dtype):
    x = np.array([0, 1, 77]).astype(dtype)
    same = identity(f"tensor<?x{element}>")
    assert same(x).dtype == dtype and (same(x) == x).all() and (same(x[::-1]) == x[::-1]).all()
    scalar = identity(element)
    assert scalar(x[2]) == scalar(x[2].item()) == x[2] and scalar(x[2]).dtype == dtype


def test_mistakes_name_the_argument(layer, random):
    x, w, b = random(6, 5), random(5, 4), random(4)
    frozen = x.copy()
    frozen.flags.writeable = False
    for call, message in [
        (lambda: layer(x, w.astype(float), b), r"argument 'weights' of 'linear' must be float32.*float64"),
        (lambda: layer(x, w, b[None]), r"'bias'.*shape \(\?,\), but .* shape \(1, 4\)"),
        (lambda: layer(x.astype(complex), w, b), "'x'.*complex128"),
        (lambda: layer(x, None, b), "'weights'.*NoneType"),
        (lambda: layer(x, "w", b), "'weights'.*str"),
        (lambda: layer(x, w), r"takes 3 arguments \(x, weights, bias\), but got 2"),
        (lambda: layer(x, w, offset=b), "offset"),
        (lambda: identity("i8")(300), "'x'.*300 does not fit in int8"),
        (lambda: identity("i32")(1.5), "'x'.*must be int32"),
        (lambda: identity("tensor<3xf32>")(b), r"shape \(3,\)"),
        (lambda: tile.compile(DOUBLE_INTO.format(layout=""))(x, frozen), "'y'.*read-only"),
    ]:
        with pytest.raises(tile.Error, match=message):
            call()


def test_bad_sources_and_options_are_errors(examples, tmp_path):
    linear = examples / "linear.mlir"
    (tmp_path / "bad.mlir").write_text(linear.read_text().replace("tile.relu", "tile.rule"))
    two = "func.func @a() { return } func.func @b() { return }"
    for source, options, message in [
        (tmp_path / "bad.mlir", {}, r"bad.mlir:5:\d+: .*tile.rule.*\n +%y = "),
        ("missing.mlir", {}, "cannot read 'missing.mlir': No such file"),
        (b"ML\xefR\x0dbroken", {}, "<mlir>"),
        (two, {}, "choose one with entry=: a, b"),
        (linear, {"target": "gpu"}, "target must be one of"),
        (linear, {"no_fusion": True}, "did you mean no_fuse"),
        (linear, {"threads": -1}, "threads must be a count"),
        (linear, {"target": "rvv", "vlen": 100}, "vlen= must be 128"),
        (linear, {"march": "z80"}, "z80"),
        (len, {}, "tile.jit"),
    ]:
        with pytest.raises(tile.Error, match=message):
            tile.compile(source, **options)
    assert tile.compile(two, entry="b").signature.name == "b"


def test_a_file_from_windows_is_read(examples, tmp_path):
    (tmp_path / "a b.mlir").write_text((examples / "linear.mlir").read_text(), "utf-16", newline="\r\n")
    assert [each.name for each in tile.compile(tmp_path / "a b.mlir").signature.arguments] == [
        "x",
        "weights",
        "bias",
    ]


def test_options_reach_the_compiler(examples, random, capsys):
    x, w, b = random(9, 50), random(50, 9), random(9)
    results = [
        tile.compile(examples / "linear.mlir", **options)(x, w, b).tobytes()
        for options in ({}, {"threads": 2, "thread_grain": 1, "no_fuse": True}, {"seed_bias": True})
    ]
    assert results[0] == results[1] != results[2]
    tile.compile(examples / "linear.mlir", target="rvv", schedule="lmul=1", print_schedule=True)
    assert "lmul=1" in capsys.readouterr().err.lower().replace("lmul ", "lmul=")


def test_a_call_releases_the_gil():
    # It ends only when Python, on another thread, has cleared the flag.
    wait = tile.compile("""func.func @wait(%flags: memref<2xi32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i32
      scf.while : () -> () {
        %first = memref.load %flags[%c0] : memref<2xi32>
        %place = arith.index_cast %first : i32 to index
        memref.store %one, %flags[%place] : memref<2xi32>
        %waits = arith.cmpi eq, %first, %one : i32
        scf.condition(%waits)
      } do {
        %nothing = arith.constant dense<> : tensor<0xf32>
        tile.print %nothing : tensor<0xf32>
        scf.yield
      }
      return }""")
    flags = np.array([1, 0], np.int32)
    thread = threading.Thread(target=wait, args=(flags,))
    thread.start()
    while not flags[1]:
        pass
    flags[0] = 0
    thread.join()
    assert flags.tolist() == [1, 1]


def test_threads_compile_and_call_at_once(examples, random):
    x, w, b = random(40, 30), random(30, 20), random(20)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(
            lambda target: tile.compile(examples / "linear.mlir", target=target)(x, w, b).tobytes(),
            ["host", "nvvm"] * 4,
        )
    assert len(set(results)) == 1


def test_a_saved_kernel_links_into_c(layer, tmp_path, random):
    code, header = layer.save(tmp_path / "layer")
    assert "int linear(" in header.read_text()
    subprocess.run(["cc", "-shared", code, "-o", tmp_path / "layer.so"], check=True)
    x, w, b, y = random(2, 3), random(3, 4), random(4), np.zeros((2, 4), np.float32)
    words = [ctypes.c_int64(word) for each in (x, w, b, y) for word in (each.ctypes.data, *each.shape)]
    assert ctypes.CDLL(tmp_path / "layer.so").linear(*words) == 0
    assert y.tobytes() == layer(x, w, b).tobytes()
    with pytest.raises(tile.Error, match="cannot write"):
        layer.save(tmp_path / "missing" / "layer")
    with pytest.raises(tile.Error, match="name="):
        tile.compile("func.func @write() { return }").save(tmp_path / "write")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["layer.h", "layer.o", "layer.so"]
