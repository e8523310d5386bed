"""Calling a kernel with tensors, under autograd too."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.dlpack import to_dlpack  # type: ignore[attr-defined]

from .._calls import Arguments, Loaded, export
from .._kernel import Kernel


def for_tensors(kernel: Kernel, loaded: Loaded, example: Arguments) -> Callable[[Arguments], tuple[Any, ...]]:
    """The quickest way to call it with arguments of the example's types, some of them tensors."""
    signature, call_program, prints = loaded.signature, loaded.program.call, loaded.program.prints
    dtypes = tuple(getattr(torch, result.dtype.name) for result in signature.results)
    positions = [i for i, argument in enumerate(example) if isinstance(argument, torch.Tensor)]
    written = [i for i in positions if signature.arguments[i].is_written]
    is_plain = all(isinstance(argument, torch.Tensor | float | int) for argument in example)
    exporter = to_dlpack if is_plain else export
    empty = functools.partial(torch.empty, device=torch.device("cpu"))

    def call_carefully(arguments: Arguments) -> tuple[Any, ...]:
        tensors = [arguments[i] for i in positions]
        if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
            return tuple(_Call.apply(kernel, *arguments)[: len(dtypes)])
        device = next((tensor.device for tensor in tensors if tensor.is_cuda), None)
        if device is None:
            return loaded.call_staged(arguments, empty, dtypes, 0)
        with torch.cuda.device(device):
            stream = torch.cuda.current_stream().cuda_stream
            return loaded.call_staged(
                arguments, functools.partial(torch.empty, device=device), dtypes, stream
            )

    def call(arguments: Arguments) -> tuple[Any, ...]:
        results: tuple[Any, ...] | list[int] = []
        for i in positions:
            tensor = arguments[i]
            if (
                prints
                or not tensor.is_cpu
                or tensor.is_neg()
                or tensor.requires_grad
                and torch.is_grad_enabled()
            ):
                break
        else:
            results = call_program(arguments, exporter, empty, dtypes, 0)
        if isinstance(results, list):
            results = call_carefully(arguments)
        if written:
            torch.autograd.graph.increment_version([arguments[i] for i in written])
        return results

    return call


class _Call(torch.autograd.Function):
    """Its outputs are the kernel's results, and then the tensors that the kernel writes."""

    @staticmethod
    def forward(context: Any, kernel: Kernel, *arguments: Any) -> tuple[Any, ...]:
        operands = kernel.signature.arguments
        is_tensor = [isinstance(argument, torch.Tensor) for argument in arguments]
        context.kernel = kernel
        context.others = [None if tensor else argument for tensor, argument in zip(is_tensor, arguments)]
        context.written = [i for i, operand in enumerate(operands) if operand.is_written and is_tensor[i]]
        # The derivative takes a written array as it was before.
        before = [each.clone() if i in context.written else each for i, each in enumerate(arguments)]
        context.save_for_backward(*(each if tensor else None for tensor, each in zip(is_tensor, before)))
        outputs = (*kernel.call(arguments), *(arguments[i] for i in context.written))
        context.mark_dirty(*(arguments[i] for i in context.written))
        context.mark_non_differentiable(*(output for output in outputs if not output.is_floating_point()))
        return outputs

    @staticmethod
    def backward(context: Any, *cotangents: Any) -> tuple[Any, ...]:
        signature = context.kernel.signature
        arguments = [
            other if saved is None else saved for saved, other in zip(context.saved_tensors, context.others)
        ]
        needed = context.needs_input_grad[1:]
        wrt = [
            i
            for i, each in enumerate(signature.arguments)
            if needed[i] or each.is_written and each.dtype.kind == "f"
        ]
        of_results = [each for each, result in zip(cotangents, signature.results) if result.dtype.kind == "f"]
        of_written = dict(zip(context.written, cotangents[len(signature.results) :]))
        buffers = {
            i: of_written[i].clone() if i in of_written else torch.zeros_like(torch.as_tensor(arguments[i]))
            for i in wrt
            if signature.arguments[i].is_buffer
        }
        results = context.kernel._derive("vjp", tuple(wrt)).call((*arguments, *of_results, *buffers.values()))
        gradients = buffers | dict(zip((i for i in wrt if i not in buffers), results))
        return None, *(gradients[i] if is_needed else None for i, is_needed in enumerate(needed))
