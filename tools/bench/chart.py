"""Draws the comparison with the peers, as SVG."""

from html import escape

from .cases import Case
from .cores import CORES, Core
from .report import Report
from .rvv import PLAIN_C, TILE, UNTUNED, UPSTREAM

LIBRARY = "Best library, quoted"
COLOURS = {TILE: "#0b5cad", UNTUNED: "#7fb3e6", LIBRARY: "#e08a00", UPSTREAM: "#3d9970", PLAIN_C: "#8c8c8c"}
MARGIN, LEFT, TOP, PANEL, GUTTER, BAR, GAP = 16, 150, 112, 320, 50, 11, 13
GROUP = len(COLOURS) * BAR + GAP


def text(
    x: float, y: float, words: str, size: int = 13, anchor: str = "start", weight: str = "normal"
) -> str:
    style = f'font-size="{size}" text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{colour}"/>'


def bars(report: Report, case: Case, core: Core, x: int, y: int) -> list[str]:
    parts = []
    for i, (code, colour) in enumerate(COLOURS.items()):
        is_quoted = code == LIBRARY
        cycles = case.quotes[core.name].cycles if is_quoted else report.cycles(case, core, code)
        share = case.floor(core) / cycles
        mark = "" if is_quoted or report.find(case, core, code).same_bits else " †"
        parts.append(box(x, y + i * BAR, share * PANEL, BAR - 1, colour))
        parts.append(text(x + share * PANEL + 4, y + i * BAR + 9, f"{share:.0%}{mark}", size=10))
    return parts


def draw(report: Report) -> str:
    cases = report.cases_of("peers")
    width, bottom = LEFT + len(CORES) * (PANEL + GUTTER), TOP + len(cases) * GROUP
    height = bottom + 48
    parts = [
        box(0, 0, width, height, "white"),
        text(MARGIN, 28, "Speed as a share of the core's issue limit", size=17, weight="bold"),
        text(
            MARGIN, 47, "The floor over the modelled cycles. Longer is faster. Nothing here ran on hardware."
        ),
        text(MARGIN, height - 10, "† A measured baseline that does not give Tile's bits.", size=11),
    ]
    x = MARGIN
    for code, colour in COLOURS.items():
        parts += [box(x, 61, 12, 12, colour), text(x + 17, 72, code)]
        x += 45 + 7 * len(code)
    for row, case in enumerate(cases):
        parts.append(text(LEFT - 10, TOP + row * GROUP + (GROUP - GAP) / 2 + 4, case.title, anchor="end"))
    for column, core in enumerate(CORES):
        x = LEFT + column * (PANEL + GUTTER)
        parts.append(text(x, TOP - 12, f"{core.label}, VLEN {core.vlen}", size=14, weight="bold"))
        for percent in range(0, 101, 25):
            at = x + PANEL * percent / 100
            parts.append(box(at, TOP - 4, 1, bottom - TOP, "#e2e2e2"))
            parts.append(text(at, bottom + 12, f"{percent}%", size=11, anchor="middle"))
        for row, case in enumerate(cases):
            parts += bars(report, case, core, x, TOP + row * GROUP)
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" fill="#222">'
    return "\n".join([opening, *parts, "</svg>\n"])
