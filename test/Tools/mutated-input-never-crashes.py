# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %root %first-seed %mutants
"""Mutants of the tests' and the docs' programs go through each pass alone, and through each tool.

A tool must answer in time: with status 0, or with status 1 and an error that has a place in the file.
Each failing input is kept in the test's folder. For a longer run:

    tools/dev sanitize --filter=mutated --param mutants=20000 --param seed=1
"""

import ast
import random
import re
import shlex
import subprocess
import sys
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

from mutations import mutate_bytes, mutate_text

ROOT, SEED, COUNT = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
ROUND, TIMEOUT_SECONDS = min(COUNT, 3000), 240
SPLIT = "\n// -----\n"
OPT = ["tile-opt", "--mlir-disable-threading", "--mlir-print-op-on-diagnostic=false"]
TARGETS = ["rvv", "nvvm", "host"]
PIPELINES = {f"--tile-to-{target}": [f"--target={target}"] for target in TARGETS}
PIPELINES["--tile-to-rvv=threads=2 thread-grain=1"] = ["--threads=2", "--thread-grain=1"]
# The tools make an error of any crash in parsing. That will do only for an op that is not Tile's.
UPSTREAM_CRASH = r"the parser crashes.*\n.*\b(affine|arith|gpu|linalg|llvm|memref|scf|tensor)\."
COMPILER_TERMS = r"failed to legalize|lowered module is invalid|LLVM Translation|was not bufferized"

tally = Counter()


def start(command, data):
    """Returns the finished process, and what is wrong with how it ended."""
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return None, "it hangs"
    errors = done.stderr = done.stderr.decode(errors="replace")
    if done.returncode not in (0, 1) or re.search("Sanitizer|runtime error:|LLVM ERROR", errors):
        return done, f"it crashes\n{errors[-6000:]}"
    if "the parser crashes" in errors:
        return done, errors
    return done, "it fails without an error" if done.returncode and "error" not in errors else None


def report(command, data, fault):
    if re.search(UPSTREAM_CRASH, fault):
        return
    tally["faults"] += 1
    path = Path(f"fault-{tally['faults']}.mlir").resolve()
    path.write_bytes(data)
    print(f"FAULT {shlex.join(command)} < {path}: {fault}", flush=True)


def run_batch(flags, texts):
    """Returns the texts that tile-opt accepts. One process takes them all, unless one stops it."""
    command, data = [*OPT, "--split-input-file", *flags], SPLIT.join(texts).encode()
    done, fault = start(command, data)
    if not fault:
        outputs = done.stdout.decode(errors="replace").split(SPLIT[1:])
        return [text for text, output in zip(texts, outputs) if output.strip()]
    if len(texts) == 1:
        report(command, data, fault)
        return []
    return run_batch(flags, texts[: len(texts) // 2]) + run_batch(flags, texts[len(texts) // 2 :])


def run_tool(command, data):
    tally[command[0]] += 1
    done, fault = start(command, data)
    if not fault and done.returncode and not data.startswith(b"ML\xefR"):
        if not re.search(r"<stdin>:\d+:\d+: error: ", done.stderr):
            fault = f"its error has no place\n{done.stderr}"
        elif re.search(COMPILER_TERMS, done.stderr) or any(
            name.split(".")[-1].encode() not in data for name in re.findall(r"error: '(\S+)' op", done.stderr)
        ):
            fault = f"its error is not in the user's terms\n{done.stderr}"
    if fault:
        report(command, data, fault)


def find_programs():
    """Each function that stands alone, with the aliases, constants and private functions of its file."""
    texts = []
    for path in sorted([*ROOT.glob("test/**/*.mlir"), *ROOT.glob("docs/**/*.mlir")]):
        texts += path.read_text().split(SPLIT)
    for path in sorted(ROOT.glob("test/**/*.py")):
        strings = [
            node.value for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Constant)
        ]
        texts += [textwrap.dedent(text) for text in strings if isinstance(text, str)]
    for path in sorted(ROOT.glob("docs/*.md")):
        texts += re.findall(r"(?ms)^```mlir\n(.*?)^```", path.read_text())
    for text in texts:
        text = re.sub(r"(?m)^\s*//.*\n", "", text)
        public = r"(?ms)^func\.func @.*?^\}\n?"
        yield from (re.sub(public, "", text) + function for function in re.findall(public, text))


def find_stages(rng, programs):
    """Pairs of a pass and a module that a pipeline gives it."""
    flags = ["--mlir-print-ir-before-all", "--mlir-print-ir-module-scope", "--mlir-print-local-scope"]
    # The whole module is printed for each pass on each function, so a long one would take minutes.
    short = [program for program in programs if program.count("\n") < 16 and "call" not in program]
    for pipeline in PIPELINES:
        data = SPLIT.join(rng.sample(short, 1 + ROUND // 300)).encode()
        done, _ = start([*OPT, "--split-input-file", pipeline, *flags], data)
        dumps = re.findall(r"IR Dump Before \S+ \(([\w-]+)\).*\n(module (?:.*\n)*?\}\n)", done.stderr)
        yield from (dump for dump in dumps if len(dump[1]) < 20_000)


def find_passes():
    return re.findall(r"(?m)^### `-([\w-]+)`", (ROOT / "docs/passes.md").read_text())


def input_flags(text):
    """None if the mutant may rightly run for ever, take all memory, or make an unchecked access."""
    signature = re.search(r"func\.func @\w+\((.*?)\)", text, re.S)
    if not signature or re.search(r"scf\.while|\d{5}|reinterpret_cast|rvv\.|tile\.(fused|window)", text):
        return None
    aliases = dict(re.findall(r"(?m)^(!\w+) = (.*)", text))
    flags = []
    for declared in re.findall(r"%\w+: *([^%]*)", signature[1]):
        declared = aliases.get(declared.strip(", \n"), declared)
        shape = re.search(r"<((?:[\d?]+x)+)", declared)
        flags.append(f"--input=random:{shape[1][:-1].replace('?', '5')}" if shape else "--input=1")
    return flags


def try_passes(rng, programs, passes):
    sources = [(None, rng.choice(programs)) for _ in range(ROUND // 6)]
    stages = [stage for stage in find_stages(rng, programs) if stage[0] in passes]
    sources += rng.choices(stages, k=ROUND // 3) if stages else []
    mutants = {mutate_text(rng, text): name for name, text in sources}
    batches = defaultdict(list)
    for text in run_batch([], list(mutants)):
        tally["verified"] += 1
        # The derivative passes take the function's name, which a batch must share.
        named = re.sub(r"func\.func @\w+", "func.func @f", text, count=1)
        for name in sorted({mutants[text] or rng.choice(passes), *rng.sample(passes, 3)}):
            is_derivative = name in ("tile-vjp", "tile-jvp")
            batches[f"--{name}=func=f" if is_derivative else f"--{name}"].append(
                named if is_derivative else text
            )
    for flag, texts in batches.items():
        tally["passes alone"] += len(texts)
        run_batch([flag], texts)


def try_tools(rng, programs):
    mutants = [mutate_text(rng, rng.choice(programs)) for _ in range(ROUND // 2)]
    verified = run_batch([], mutants)
    tally["verified"] += len(verified)
    run_tool(["tile-compile", "-"], rng.choice(mutants).encode())
    supported = run_batch(["--tile-check-input"], verified)
    for i, (pipeline, flags) in enumerate(PIPELINES.items()):
        texts = supported[i :: len(PIPELINES)]
        lowered = run_batch([pipeline], texts)
        tally["lowered"] += len(lowered)
        # A process for each mutant is dear: all the refusals get one, and a third of the others.
        for text in [text for text in texts if text not in lowered] + lowered[::3]:
            more = rng.choices([[], ["--no-fuse"], ["--seed-bias"]], [6, 1, 1])[0]
            inputs = input_flags(text)
            if inputs is not None and rng.random() < 0.5:
                run_tool(["tile-run", "-", *flags, *more, *inputs], text.encode())
            else:
                emit = rng.choice(["obj", "obj", "obj", "asm", "header"])
                run_tool(["tile-compile", "-", *flags, *more, f"--emit={emit}"], text.encode())


def try_bytecode(rng, programs):
    for i in range(ROUND // 30):
        if i % 10 == 0:
            done, _ = start([*OPT, "--emit-bytecode"], rng.choice(programs).encode())
        tally["bytecode"] += 1
        command = rng.choice([["tile-compile", "-", f"--target={rng.choice(TARGETS)}"], OPT])
        run_tool(command, done.stdout[:4] + mutate_bytes(rng, done.stdout[4:]))


programs = run_batch([], sorted(set(find_programs())))
passes = find_passes()
assert len(programs) > 80 and len(passes) > 20, (len(programs), passes)
for number in range(-(-COUNT // ROUND)):
    rng = random.Random(f"{SEED} {number}")
    tally["mutants"] += ROUND
    try_passes(rng, programs, passes)
    try_tools(rng, programs)
    try_bytecode(rng, programs)
print(dict(tally))
assert not tally["faults"]
assert tally["verified"] > tally["mutants"] / 6 and tally["lowered"] > tally["mutants"] / 20
