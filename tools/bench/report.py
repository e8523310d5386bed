"""Everything that one run found."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from .cases import Case
from .cores import CORES, Core
from .figure import Figure
from .programs import Failure, run
from .rvv import TILE, Measurement


@dataclass(frozen=True)
class Report:
    cases: list[Case]
    rvv: list[Measurement]
    compile_time: list[Figure]
    host: list[Figure]
    nvvm: list[Figure]
    versions: dict[str, str]

    def cases_of(self, table: str) -> list[Case]:
        return [case for case in self.cases if case.table == table]

    def find(self, case: Case, core: Core, code: str = TILE) -> Measurement:
        return next(m for m in self.rvv if (m.case, m.core, m.code) == (case.name, core.name, code))

    def cycles(self, case: Case, core: Core, code: str = TILE) -> int:
        cycles = self.find(case, core, code).modelled_cycles
        if cycles is None:
            raise Failure(f"{case.name}: {code} runs too many instructions for its cycles to be modelled")
        return cycles

    def to_json(self) -> str:
        cases = [
            {
                "name": case.name,
                "title": case.title,
                "against": case.against.name if case.against else None,
                "fmas": case.kernel.fmas,
                "floor": {core.name: case.floor(core) for core in CORES},
                "quoted": {core: asdict(quote) for core, quote in case.quotes.items()},
            }
            for case in self.cases
        ]
        return json.dumps(asdict(self) | {"cases": cases}, indent=1, ensure_ascii=False) + "\n"


def version_of(program: str) -> str:
    number = re.search(r"\d+\.\d+\.\d+", run(program, "--version"))
    return number[0] if number else "of an unknown version"


def processor() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return re.sub(r"\((R|TM)\)", "", model[1]) if model else "an unknown processor"
