"""A program as calls of the C interface, in the form that Driver.c reads, and the judging of them."""

import copy
import re
import signal
from dataclasses import dataclass

import numerics
import numpy as np

from .ir import join, scalar

WAITING, STARTED, FINISHED = range(3)
READ, WRITTEN, WRITTEN_BY_HOST = range(3)
HEADER_WORDS, GARBAGE = 7, 0x5A
HANGS = "the call hangs"
C_TYPES = {"f16": "uint16_t", "bf16": "uint16_t", "f32": "float", "f64": "double", "index": "int64_t"}
C_TYPES |= {"i1": "_Bool"}


@dataclass
class Failure:
    # Failures of one kind are taken to have one cause, while a program is shrunk.
    kind: str
    detail: str = ""
    # The build that gave other bits, where the evaluator allows several.
    peer: object = None


def laid_out(array, given, lead):
    """The array in memory, with garbage in its gaps and `lead` elements before it, and its first offset."""
    strides, width = [stride for stride, _ in given.strides()], array.dtype.itemsize
    spans = [stride * (n - 1) for stride, n in zip(strides, array.shape)] if array.size else [-1]
    first = lead - sum(min(span, 0) for span in spans) * bool(array.size)
    memory = np.full((lead + sum(map(abs, spans)) + 1 if array.size else 0) * width, GARBAGE, "u1")
    if array.size:
        np.ndarray(array.shape, array.dtype, memory, first * width, [s * width for s in strides])[...] = array
    return memory.view(array.dtype), first * width * bool(array.size)


@dataclass
class Estimate:
    exact: np.ndarray
    ulps: int


class Call:
    def __init__(self, symbol, fails=False, printed=""):
        self.symbol, self.fails, self.printed = symbol, fails, printed
        # (C type, value, buffer) and (name, use, contents, expected contents or None).
        self.words, self.buffers = [], []
        # The position in `words` of each array's pointer.
        self.pointers = {}
        # For each inexact result: its `Estimate`, and the first build that gave it, with those bits.
        self.estimates, self.witnesses = {}, {}

    def add_scalar(self, element, number):
        bits = np.frombuffer(number.tobytes().ljust(8, b"\0"), "i8")[0]
        self.words.append((C_TYPES.get(element, f"int{element[1:]}_t"), bits, -1))

    def add_array(self, name, given, use, before, after):
        # The GPU aligns its allocations, so some arrays start inside theirs.
        lead = int((before.size + len(self.words)) % 4 == 3)
        contents, first = laid_out(before, given, lead)
        expected = contents if after is before else None if after is None else laid_out(after, given, lead)[0]
        self.pointers[name] = len(self.words)
        self.words.append(("void *", first, len(self.buffers)))
        self.buffers.append((name, use, contents, expected))
        numbers = given.dims + given.strides() * bool(given.layout)
        self.words += [("int64_t", n, -1) for n, dynamic in numbers if dynamic]

    def add_result(self, name, given, expected, use=WRITTEN):
        # A boolean must be a byte of 0 or 1.
        dtype = numerics.ALL_TYPES["ui8" if given.element == "i1" else given.element]
        garbage = np.full(given.size * dtype.itemsize, GARBAGE, "u1").view(dtype).reshape(given.shape)
        if isinstance(expected, Estimate):
            self.estimates[name], expected = expected, None
        self.add_array(name, given, use, garbage, None if expected is None else expected.view(dtype))

    def in_place(self, result, argument):
        """The same call, with an argument's memory passed for a result too."""
        call = copy.copy(self)
        call.words, call.buffers = list(self.words), list(self.buffers)
        (_, start, own), (_, first, shared) = (self.words[self.pointers[name]] for name in (result, argument))
        contents, wanted = self.buffers[shared][2], self.buffers[own][3]
        if wanted is None or wanted.nbytes - start != contents.nbytes - first:
            return self
        expected = np.frombuffer(contents.tobytes()[:first] + wanted.tobytes()[start:], wanted.dtype)
        call.words[self.pointers[result]] = self.words[self.pointers[argument]]
        call.buffers[shared] = f"{result} in place of {argument}", WRITTEN, contents, expected
        call.buffers[own] = result, READ, contents[:0], None
        return call

    def encode(self, kernel):
        words = [n for _, use, contents, _ in self.buffers for n in (contents.nbytes, use)]
        words += [n for _, value, buffer in self.words for n in (value, buffer)]
        body = b"".join(
            contents.tobytes() + bytes(-contents.nbytes % 8) for _, _, contents, _ in self.buffers
        )
        size = 8 * (HEADER_WORDS + len(words)) + len(body)
        header = [WAITING, 0, 0, size, kernel, len(self.buffers), len(self.words)]
        return np.array(header + words, "i8").tobytes() + body

    def thunk(self, takes_stream):
        parameters = [c_type for c_type, _, _ in self.words] + ["void *"] * takes_stream
        values = [f"*({c_type} *)(w + {i})" for i, (c_type, _, _) in enumerate(self.words)]
        call = f"{self.symbol}({join(values + ['0'] * takes_stream)})"
        declaration = f"int {self.symbol}({join(parameters) or 'void'});"
        return f"{declaration}\nstatic int call_{self.symbol}(int64_t *w) {{ return {call}; }}\n"

    def judge(self, build, record, printed, last_words):
        """The failure that the call's part of a finished job shows, if any."""
        stage, status, leaks = np.frombuffer(record, "i8", 3)
        printed, _, complaint = re.sub(r", storage=\w+", "", printed).partition("\v")
        if stage != FINISHED:
            return Failure(
                HANGS if last_words.startswith(f"exit -{signal.SIGPROF:d};") else "the call crashes",
                last_words,
            )
        if bool(status) != self.fails:
            return Failure("the call fails" if status else "an assert passes", f"code {status}; {complaint}")
        if leaks:
            return Failure("the call leaks", f"{leaks} blocks")
        if printed != self.printed:
            return Failure("the printed text differs", f"got {printed!r}, want {self.printed!r}")
        offset = 8 * (HEADER_WORDS + 2 * len(self.buffers) + 2 * len(self.words))
        for name, _, contents, expected in self.buffers:
            got = record[offset : offset + contents.nbytes]
            offset += contents.nbytes + -contents.nbytes % 8
            if expected is not None and got != expected.tobytes():
                if difference := numerics.difference(np.frombuffer(got, expected.dtype), expected):
                    return Failure("the bits differ", f"{name}, as it lies in memory: {difference}")
            if name in self.estimates and (
                failure := self.judge_inexact(build, name, np.frombuffer(got, contents.dtype))
            ):
                return failure
        return None

    def judge_inexact(self, build, name, memory):
        exact = self.estimates[name].exact.ravel()
        got = memory[len(memory) - len(exact) :]
        if excess := numerics.excess_error(got, exact, self.estimates[name].ulps):
            return Failure("a function is too far off", f"{name}: {excess}")
        peer, bits = self.witnesses.setdefault(name, (build, got))
        if difference := numerics.difference(got, bits):
            return Failure("two builds differ", f"{name}, beside {peer}: {difference}", peer)
        return None


class Case:
    """A program with what the evaluator expects of it."""

    def __init__(self, program, symbol):
        self.program, self.frame, written = program, program.evaluate(), program.written()
        self.text, self.arguments = program.print(symbol)
        self.results = [None if self.frame.failed else self.frame.values[value] for value in program.results]
        self.updated = {
            v: self.frame.buffers.get(v.op, array) for v, array in self.arguments if v.op in written
        }

        call = self.start(Call(symbol, self.frame.failed, self.frame.printed), self.updated)
        for i, (value, expected) in enumerate(zip(program.results, self.results)):
            is_inexact = expected is not None and value.op.ulps
            call.add_result(
                f"result{i}", value.type, Estimate(expected, value.op.ulps) if is_inexact else expected
            )
        self.calls = [call]
        extents = [n for value in program.results for n, dynamic in value.type.dims if dynamic]
        if extents and not self.frame.failed:
            self.calls.append(self.start(Call(f"{symbol}_shapes"), {}))
            for i, extent in enumerate(extents):
                self.calls[1].add_result(f"extent {i}", scalar("i64"), np.array(extent), WRITTEN_BY_HOST)

    def start(self, call, updated):
        for value, array in self.arguments:
            if value.type.kind == "scalar":
                call.add_scalar(value.type.element, array)
            else:
                use = WRITTEN if value in updated else READ
                call.add_array(value.name[1:], value.type, use, array, updated.get(value, array))
        return call
