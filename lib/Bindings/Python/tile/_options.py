"""The keyword options, which are tile-compile's flags with underscores."""

import difflib
import re
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal, TypedDict, get_args

from ._errors import Error
from ._library import native

# In the order of the C API's enumerators.
Target = Literal["rvv", "host", "nvvm", "neon", "reference"]
Numerics = Literal["upstream", "tile"]


class Keywords(TypedDict, total=False):
    target: Target
    numerics: Numerics
    march: str
    mtune: str
    chip: str
    tensor_cores: Literal["ampere", "hopper"]
    name: str
    symbol_prefix: str
    schedule: str
    emulate: bool
    no_fuse: bool
    seed_bias: bool
    fp_contract: bool
    no_fold_constants: bool
    print_schedule: bool
    explain: bool
    threads: int | bool | None
    thread_grain: int
    vlen: int


@dataclass(frozen=True)
class Options:
    target: str = "host"
    numerics: str = "upstream"
    march: str = ""
    mtune: str = ""
    chip: str = "sm_80"
    tensor_cores: str = ""
    name: str = ""
    symbol_prefix: str = ""
    schedule: str = ""
    emulate: bool = False
    no_fuse: bool = False
    seed_bias: bool = False
    fp_contract: bool = False
    no_fold_constants: bool = False
    print_schedule: bool = False
    explain: bool = False
    # True and 0 ask for one thread a processor.
    threads: int | bool | None = None
    thread_grain: int = 0
    vlen: int = 0

    @staticmethod
    def of(keywords: Any, **defaults: Any) -> "Options":
        known = {field.name: field.default for field in fields(Options)}
        for name, value in keywords.items():
            if name not in known:
                close = difflib.get_close_matches(name, known, 1)
                cure = f"did you mean {close[0]}?" if close else f"they are {', '.join(known)}"
                raise Error(f"there is no option {name}; {cure}")
            _check(name, value, known[name])
        return Options(**(defaults | dict(keywords)))

    @property
    def reports(self) -> bool:
        return self.explain or self.print_schedule

    def for_compiler(self) -> native.Options:
        options = native.Options(get_args(Target).index(self.target))
        options.set_numerics(get_args(Numerics).index(self.numerics))
        options.set_march(self.march)
        options.set_mtune(self.mtune)
        options.set_chip(self.chip)
        options.set_tensor_cores(self.tensor_cores)
        options.set_name(self.name)
        options.set_symbol_prefix(self.symbol_prefix)
        options.set_schedule(*_parse_schedule(self.schedule))
        options.set_emulate(self.emulate)
        options.set_fuse(not self.no_fuse)
        options.set_seed_bias(self.seed_bias)
        options.set_fp_contract(self.fp_contract)
        options.set_fold_constants(not self.no_fold_constants)
        options.set_print_schedule(self.print_schedule)
        options.set_explain(self.explain)
        options.set_thread_grain(int(self.thread_grain))
        if self.threads is not None and self.threads is not False:
            options.set_threads(0 if self.threads is True else int(self.threads))
        return options


def _check(name: str, value: Any, default: object) -> None:
    choices = {"target": get_args(Target), "numerics": get_args(Numerics)}.get(name)
    if choices:
        fits, wanted = isinstance(value, str) and value in choices, "one of " + ", ".join(map(repr, choices))
    elif isinstance(default, bool | str):
        fits, wanted = isinstance(value, type(default)), f"a {type(default).__name__}"
    else:
        fits = value is default or isinstance(value, Integral) and 0 <= int(value) < 2**32
        wanted = "a count"
    if not fits:
        raise Error(f"{name} must be {wanted}, but is {value!r}")


def _parse_schedule(text: str) -> tuple[int, int, int]:
    chosen = {"lmul": 0, "rows": 0, "unroll": 0}
    for setting in filter(None, text.split(",")):
        if not (parts := re.fullmatch(r"\s*(lmul|rows|unroll)=([0-9]{1,9})\s*", setting)):
            raise Error(f"cannot read {setting!r} in schedule; it takes lmul=N, rows=N and unroll=N")
        chosen[parts[1]] = int(parts[2])
    return chosen["lmul"], chosen["rows"], chosen["unroll"]
