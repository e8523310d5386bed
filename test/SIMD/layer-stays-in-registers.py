# RUN: %python %s
"""The innermost loop with the most FMAs has a whole register block, and no access to the stack."""

import re

import kernels

for flags, fma, block, stack in (
    ("--target=host --march=x86-64-v4", r"vfmadd\w+ps.*zmm", 24, r"[yz]mm.*\(%rsp\)|\(%rsp\).*[yz]mm"),
    ("--target=host --march=x86-64-v3", r"vfmadd\w+ps.*ymm", 12, r"ymm.*\(%rsp\)|\(%rsp\).*ymm"),
    ("--target=neon", r"fmla\s+v\d+\.4s", 20, r"\bq\d+, \[sp"),
):
    text = kernels.tool("tile-compile", "-", *flags.split(), source=kernels.example("linear"))
    loops = re.findall(r"^(\.LBB\w+):((?:(?!^\.LBB).)*?\1)$", text, re.M | re.S)
    body = max((body for _, body in loops), key=lambda body: len(re.findall(fma, body)))
    assert len(re.findall(fma, body)) >= block and not re.search(stack, body), (flags, body)
