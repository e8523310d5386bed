"""Puts a report's tables and chart into the docs."""

import re
from pathlib import Path

from . import chart
from .cases import CASES
from .programs import Failure
from .report import Report
from .tables import summaries


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(path.name + ".partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def update(folder: Path, report: Report) -> list[str]:
    """Rewrites each table of which every row was measured, and returns their names."""
    page = folder / "performance.md"
    text = page.read_text(encoding="utf-8")
    incomplete = {case.table for case in CASES if case not in report.cases}
    tables = {name: table for name, table in summaries(report).items() if name not in incomplete}
    for name, table in tables.items():
        old = re.search(rf"<!-- tile-bench: {name} -->\n(.*?)<!-- end -->", text, re.S)
        if not old:
            raise Failure(f"{page} has no '<!-- tile-bench: {name} -->' and '<!-- end -->' around the table")
        text = f"{text[: old.start(1)]}\n{table}\n{text[old.end(1) :]}"
    if "peers" in tables:
        write_whole(folder / "performance.svg", chart.draw(report))
    write_whole(page, text)
    return list(tables)
