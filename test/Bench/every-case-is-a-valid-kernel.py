# RUN: env PYTHONPATH=%root/tools %python %s
"""A full run takes minutes, so this keeps the cases that no test runs from going stale."""

from bench import cases, compile_time, programs

sources = {case.kernel.source for case in cases.CASES}
sources |= {compile_time.layers(2), compile_time.chain(2), compile_time.tiled(16)}
lowered = programs.run(
    "tile-opt", "--split-input-file", "--tile-to-buffers", stdin="\n// -----\n".join(sources)
)
assert lowered.count("// -----") == len(sources) - 1, lowered
assert len({case.name for case in cases.CASES}) == len(cases.CASES)
