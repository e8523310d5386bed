# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root
import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

root = Path(sys.argv[1])
page = Path(shutil.copy(root / "docs/performance.md", "."))
original = page.read_text()


def bench(*flags):
    return subprocess.run(["tile-bench", "--jobs=1", *flags], capture_output=True, text=True)


done = bench("--filter=peers/dot|static-dot", "--json=all.json", "--chart=all.svg", "--update-docs=.")
assert done.returncode == 0 and "[10/10]" in done.stderr, done
report = json.loads(Path("all.json").read_text())
floors = {case["name"]: case["floor"] for case in report["cases"]}
assert floors["peers/dot"] == {"spacemit-x60": 2048, "sifive-x280": 1024}, floors
assert len({(run["case"], run["core"], run["code"]) for run in report["rvv"]}) == 10, report
for run in report["rvv"]:
    assert run["modelled_cycles"] > floors[run["case"]][run["core"]], run
    assert run["bytes_loaded"] >= 2 * 4096 * 4 and run["l1_misses"] >= run["l2_misses"] >= 512, run
    # Neither baseline adds in the lane order.
    assert run["same_bits"] == run["code"].startswith("Tile"), run
    assert f" {run['modelled_cycles']:,} |" in done.stdout, (run, done.stdout)
labels = [element.text for element in ElementTree.parse("all.svg").iter() if element.text]
assert "dot 4096" in labels and sum(label.endswith("% †") for label in labels) == 4, labels
assert page.read_text() == original, "a table that was measured in part was rewritten"

for flag, message in (
    ("--filter=(", "not a regular expression"),
    ("--filter=nothing", "no name matches"),
    ("--jobs=0", "at least 1"),
    ("--json=absent/all.json", "cannot write"),
    ("--update-docs=absent", "no performance.md"),
):
    done = bench(flag)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr, done
