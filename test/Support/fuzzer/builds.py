"""Compiles many programs as one module, links them with Driver.c, and runs them."""

import os
import platform
import random
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import kernels

from .ir import join
from .job import Failure

HERE = Path(__file__).resolve().parent
VLENS = (128, 256, 512, 1024)
CROSS_PREFIXES = {"rvv": "riscv64-linux-gnu-", "neon": "aarch64-linux-gnu-"}
HOST_MARCHES = ["--march=x86-64", "--march=x86-64-v3", "--march=x86-64-v3"] * (platform.machine() == "x86_64")
CPU_SECONDS_TO_COMPILE = 120


def build_folder():
    return Path(shutil.which("tile-compile")).parents[1]


def recent_qemu():
    path = Path(os.environ.get("RECENT_QEMU") or build_folder() / "recent-qemu/usr/bin/qemu-riscv64")
    return str(path) if path.exists() else ""


@dataclass(frozen=True)
class Build:
    target: str
    flags: str = ""
    vlens: tuple = (0,)
    # Whether QEMU splits the last two strips of a loop evenly, as hardware may.
    halves_strips: bool = False
    # Whether a result takes an argument's memory, where the header allows it.
    in_place: bool = False

    def __str__(self):
        vlen = f" --vlen={self.vlens[0]}" * (self.target == "rvv" and len(self.vlens) == 1)
        return " ".join(f"{self.compiler_flags()}{vlen}".split())

    def compiler_flags(self):
        return f"--target={self.target} {self.flags}" + " --emulate" * (self.target == "nvvm")

    def tool(self, name):
        return CROSS_PREFIXES.get(self.target, "") + name

    def environment(self):
        """What tile-run needs to run a kernel as this build does."""
        return {"TILE_QEMU": recent_qemu(), "TILE_QEMU_CPU": "rvv_vl_half_avl=true"} if self.halves_strips else {}

    def compile(self, source, path):
        command = ["tile-compile", "-", *self.compiler_flags().split(), "--emit=obj", "-o", path]
        kernels.tool("prlimit", f"--cpu={CPU_SECONDS_TO_COMPILE}", *command, source=source)

    def share_arrays(self, calls, source):
        header = kernels.tool("tile-compile", "-", *self.compiler_flags().split(), "--emit=header", source=source)
        pairs = re.findall(r"/\* (\w+)\n(?: \*.*\n)*? \* +result(\d*) may be the same array as (\w+)", header)
        allowed = {symbol: (f"result{number or 0}", argument) for symbol, number, argument in pairs}
        return [call.in_place(*allowed[call.symbol]) if call.symbol in allowed else call for call in calls]

    def libraries(self):
        if self.target == "nvvm":
            return [build_folder() / f"lib/libTile{name}.a" for name in ("Emulator", "Runtime")] + ["-lstdc++"]
        return ["-static"] * (self.target in CROSS_PREFIXES)

    def driver(self, cache):
        """Compiled once for each target."""
        path = cache / f"driver-{self.target}.o"
        if not path.exists():
            flags = ["-DON_EMULATOR", f"-I{HERE.parents[2]}/include"] * (self.target == "nvvm")
            partial = path.with_suffix(f".{os.getpid()}")
            subprocess.run([self.tool("gcc"), "-O1", "-c", *flags, HERE / "Driver.c", "-o", partial], check=True)
            partial.rename(path)
        return path

    def link(self, calls, folder):
        table = "#include <stdint.h>\n" + "".join(call.thunk(self.target == "nvvm") for call in calls)
        table += f"int (*const kernels[])(int64_t *) = {{{join(f'call_{call.symbol}' for call in calls)}}};\n"
        renames = ["--redefine-sym=malloc=fencedMalloc", "--redefine-sym=free=fencedFree"]
        subprocess.run([self.tool("objcopy"), *renames, folder / "kernels.o"], check=True)
        inputs = ["-xc", "-", "-xnone", self.driver(folder.parent), folder / "kernels.o", *self.libraries(), "-lm"]
        kernels.tool(self.tool("gcc"), "-pipe", "-s", *inputs, "-o", folder / "program", source=table)

    def emulator(self, vlen):
        if self.target != "rvv":
            return ["qemu-aarch64"] * (self.target == "neon")
        cpu = f"rv64,v=true,vext_spec=v1.0,elen=64,vlen={vlen},rvv_ta_all_1s=true,rvv_ma_all_1s=true"
        if self.halves_strips:
            cpu += ",rvv_vl_half_avl=true,zfh=true,zvfh=true,zfbfmin=true,zvfbfmin=true"
            return [recent_qemu(), "-cpu", cpu]
        return ["qemu-riscv64", "-cpu", cpu + ",Zfh=true" * ("zvfh" in self.flags)]

    def execute(self, calls, vlen, folder):
        """A failure or None for each call."""
        records, job = [call.encode(i) for i, call in enumerate(calls)], folder / "job"
        job.write_bytes(b"".join(records))
        outputs = []
        while len(outputs) < len(calls):
            command = [*self.emulator(vlen), folder / "program", job, "90" if "hopper" in self.flags else "80"]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=folder)
            if "\f" not in done.stdout:
                raise RuntimeError(f"the driver does not start: {done.stderr}")
            outputs += [(text, f"exit {done.returncode}; {done.stderr}") for text in done.stdout.split("\f")[1:]]
        contents, offset = job.read_bytes(), 0
        for call, record, output in zip(calls, records, outputs):
            yield call.judge(replace(self, vlens=(vlen,)), contents[offset : offset + len(record)], *output)
            offset += len(record)

    def failures(self, cases, cache):
        """For each case that fails, the build narrowed to one VLEN, and the failure."""
        owners = [case for case in cases for _ in case.calls]
        calls, found = [call for case in cases for call in case.calls], {}
        with tempfile.TemporaryDirectory(dir=cache) as name:
            folder = Path(name)
            try:
                source = "".join(case.text for case in cases)
                self.compile(source, folder / "kernels.o")
                calls = self.share_arrays(calls, source) if self.in_place else calls
                self.link(calls, folder)
            except kernels.Failure as error:
                if len(cases) == 1:
                    return {cases[0]: (replace(self, vlens=self.vlens[:1]), refusal(str(error)))}
                half = len(cases) // 2
                found = self.failures(cases[:half], cache) | self.failures(cases[half:], cache)
                return found or {cases[0]: (self, Failure("a module fails, though its halves pass", str(error)))}
            for vlen in self.vlens:
                for case, failure in zip(owners, self.execute(calls, vlen, folder)):
                    if failure:
                        found.setdefault(case, (replace(self, vlens=(vlen,)), failure))
        return found


def refusal(message):
    message = re.sub(r"^\S* (remark|note): .*\n", "", message, flags=re.M)
    error = re.search(r"error: ([^\d<%\n]*)", message)
    return Failure(f"the compiler refuses it ({error[1].strip()})" if error else "the compiler crashes", message)


def builds_for(batch, has_tile_numerics, tensor_cores, everything=False):
    """Each target once, and at most one of them unfused, with options that vary with the batch."""
    rng = random.Random(batch)
    vlens = VLENS if everything else (VLENS[0], rng.choice(VLENS[1:]))

    def threads():
        flags = f" --threads={rng.choice([2, 3, 4, 7])} --thread-grain={rng.choice([1, 1, 100, 5000])}"
        return flags * (rng.random() < 0.17)

    def rvv(fusion):
        halves_strips = rng.random() < 0.3
        marches = ["", "", "", "--march=rv64gcv_zvfh", "--march=rv64gcv_zvfh" + "_zvfbfmin" * halves_strips]
        schedule = f"lmul={rng.choice([1, 2, 4, 8])},rows={rng.randint(1, 8)},unroll={rng.randint(1, 4)}"
        tunings = ["", "--mtune=spacemit-x60", "--mtune=sifive-x280"] * 3 + [f"--schedule={schedule}"]
        flags = f"{fusion} {rng.choice(marches)} {rng.choice(tunings)}{threads()}"
        if halves_strips and not recent_qemu():
            return Build("rvv", flags.replace("_zvfbfmin", ""), vlens)
        return Build("rvv", flags, vlens, halves_strips)

    chip = rng.choice(["sm_80"] if tensor_cores else ["sm_80", "sm_90", "sm_120"])
    builds, unfused = [], rng.choice(["rvv", "host", "neon", "reference", "nvvm", None])
    options_of = {
        "rvv": "",
        "host": rng.choice(["", "--march=native", "--march=native", *HOST_MARCHES]) + threads(),
        "neon": threads(),
        "reference": threads(),
        "nvvm": f"--chip={chip}",
    }
    for target, flags in options_of.items():
        for fusion in ("", "--no-fuse") if everything else ["--no-fuse" * (target == unfused)]:
            options = fusion + " --numerics=tile" * has_tile_numerics
            options += f" --tensor-cores={tensor_cores}" * bool(tensor_cores)
            builds.append(rvv(options) if target == "rvv" else Build(target, f"{flags} {options}"))
    if rng.random() < 0.5:
        chosen = rng.choice([0, *range(len(builds))])
        builds[chosen] = replace(builds[chosen], in_place=True)
    return builds
