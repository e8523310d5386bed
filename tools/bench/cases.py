"""What is measured on RVV. A case's name starts with the table that shows it."""

from dataclasses import dataclass, field

from . import operators
from .cores import CORES, Core
from .kernels import (
    Kernel,
    Tensor,
    add,
    add_row,
    axpy,
    axpy_in_place,
    blocked_layer,
    dot,
    dynamic_add,
    layer,
    row_dots,
)

XNNPACK, OPENBLAS, INTRINSICS = "XNNPACK 75db3c09", "OpenBLAS 72461f1c", "intrinsics"
BEST_OF_BOTH = f"{XNNPACK} or {OPENBLAS}"


@dataclass(frozen=True)
class Quote:
    """Modelled cycles that were measured once, elsewhere, and are not rerun."""

    cycles: int
    source: str


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    kernel: Kernel
    # The case that this one is compared with. Without one, that is the floor.
    against: "Case | None" = None
    quotes: dict[str, Quote] = field(default_factory=dict)
    # More inputs for comparing a baseline's bits, since a single number may agree by chance.
    probes: tuple[Kernel, ...] = ()

    @property
    def table(self) -> str:
        return self.name.partition("/")[0]

    def floor(self, core: Core) -> int:
        return core.floor(self.kernel.fmas, self.kernel.loaded, self.kernel.stored)


def with_peers(
    name: str, title: str, kernel: Kernel, *quotes: tuple[int, str], probes: tuple[Kernel, ...] = ()
) -> Case:
    by_core = {core.name: Quote(*quote) for core, quote in zip(CORES, quotes, strict=True)}
    return Case(f"peers/{name}", title, kernel, quotes=by_core, probes=probes)


def shape(name: str, title: str, kernel: Kernel, against: Case | None = None) -> Case:
    return Case(f"shapes/{name}", title, kernel, against)


AXPY = with_peers("axpy", "axpy 4096", axpy(4096), (3996, OPENBLAS), (1112, OPENBLAS))
DOT = with_peers(
    "dot",
    "dot 4096",
    dot(4096),
    (2783, OPENBLAS),
    (1375, OPENBLAS),
    probes=tuple(map(dot, range(700, 4096, 700))),
)
SMALL = with_peers("layer-64", "layer 64³", layer(64, 64, 64), (59984, XNNPACK), (43860, XNNPACK))
ODD = with_peers("layer-odd", "layer 67×93×45", layer(67, 93, 45), (65055, XNNPACK), (60352, OPENBLAS))
CUBE = (128, 128, 128)
PLAIN = with_peers("layer-128", "layer 128³", layer(*CUBE), (410512, OPENBLAS), (321040, XNNPACK))
IMAGES = Tensor((1, 16, 16, 16))
WIDE_ADD = shape("add-bf16", "bf16 add 512×1024", add(Tensor((512, 1024), "bf16")))

CASES = (
    AXPY,
    with_peers("axpy-tail", "axpy 4099", axpy(4099), (4058, BEST_OF_BOTH), (1146, BEST_OF_BOTH)),
    DOT,
    with_peers("add", "add 4096", add(Tensor((4096,))), (3915, XNNPACK), (1100, XNNPACK)),
    with_peers(
        "add-bf16",
        "bf16 add 128×512",
        add(Tensor((128, 512), "bf16")),
        (109580, INTRINSICS),
        (52235, INTRINSICS),
    ),
    SMALL,
    ODD,
    PLAIN,
    shape("batch-1", "layer 1×256×256", layer(1, 256, 256)),
    shape("batch-1-out-in", "layer 1×256×256, weights [out, in]", layer(1, 256, 256, turned="weights")),
    shape("batch-2", "layer 2×256×256", layer(2, 256, 256)),
    shape("batch-4", "layer 4×256×256", layer(4, 256, 256)),
    shape("batch-6", "layer 6×256×256", layer(6, 256, 256)),
    shape("narrow-1", "layer 256×1×128", layer(256, 1, 128)),
    shape("narrow-4", "layer 256×4×128", layer(256, 4, 128)),
    shape("narrow-10", "layer 256×10×128", layer(256, 10, 128)),
    shape("row-dot-long", "dot of each row, 16×4096", row_dots(16, 4096)),
    shape("row-dot-short", "dot of each row, 256×16", row_dots(256, 16)),
    shape("row-dot-3", "dot of each row, 1024×3", row_dots(1024, 3)),
    shape("add-row-3", "add a row to 1024×3", add_row(1024, 3)),
    shape("layer-3", "layer 1024×3×3", layer(1024, 3, 3)),
    shape("softmax", "softmax 16×512", operators.softmax(16, 512)),
    shape("rms-norm", "RMS norm 16×512, static", operators.rms_norm(16, 512)),
    shape("erf", "erf 4096, static", operators.erf(4096)),
    shape("row-maxima", "maximum of each row, 16×512, static", operators.row_maxima(16, 512)),
    shape("transpose", "transpose 128×64, static", operators.transpose(128, 64)),
    shape("attention", "attention, 64 tokens of 32", operators.attention(64, 32)),
    shape(
        "convolution",
        "3×3 convolution of 16×14×14, without FMAs, static",
        operators.windows("conv_2d_nchw_fchw", IMAGES, Tensor((16, 16, 3, 3)), Tensor((1, 16, 14, 14)), 144),
    ),
    shape(
        "depthwise",
        "the same, depthwise",
        operators.windows(
            "depthwise_conv_2d_nchw_chw", IMAGES, Tensor((16, 3, 3)), Tensor((1, 16, 14, 14)), 9
        ),
    ),
    shape(
        "pooling",
        "2×2 max pooling of 16×16×16, static",
        operators.windows("pooling_nchw_max", IMAGES, Tensor((2, 2)), Tensor((1, 16, 8, 8)), 4, stride=2),
    ),
    WIDE_ADD,
    shape("out-in", "weights [out, in]", layer(*CUBE, turned="weights"), PLAIN),
    shape("transposed-a", "transposed A", layer(*CUBE, turned="x"), PLAIN),
    shape("constant", "constant weights", layer(*CUBE, constant=True), PLAIN),
    shape(
        "constant-out-in", "constant weights [out, in]", layer(*CUBE, turned="weights", constant=True), PLAIN
    ),
    shape("bf16", "bf16 operands", layer(*CUBE, "bf16"), PLAIN),
    shape("i8", "i8 operands", layer(*CUBE, "i8"), PLAIN),
    shape("static-axpy", "static shape", axpy(4096, static=True), AXPY),
    shape("static-dot", "static shape", dot(4096, static=True), DOT),
    shape("static-odd", "static shape", layer(67, 93, 45, static=True), ODD),
    shape("static-128", "static shape", layer(*CUBE, static=True), PLAIN),
    shape("tiles-axpy", "explicit tiles, in place", axpy_in_place(4096), AXPY),
    shape("tiles-add", "explicit tiles, dynamic-add.mlir", dynamic_add(512, 1024), WIDE_ADD),
    shape("tiles-layer", "explicit tiles, blocked-matmul.mlir", blocked_layer(*CUBE), PLAIN),
    Case("large/layer-1024", "layer 1024³", layer(1024, 1024, 1024), PLAIN),
)
