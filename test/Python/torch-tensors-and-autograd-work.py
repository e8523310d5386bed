# RUN: %pytest %s
import numpy as np
import pytest
import tile
import torch


@tile.jit
def layer(x, w, b):
    return tile.tanh(x @ w + b)


def test_tensors_give_tensors_with_numpys_bits(random):
    x, w, b = random(5, 4), random(4, 3), random(3)
    expected = layer(x, w, b)
    tensor = torch.from_numpy(x)
    for same in (tensor, tensor.T.contiguous().T, torch._neg_view(-tensor)):
        got = layer(same, w, torch.from_numpy(b))
        assert isinstance(got, torch.Tensor) and got.numpy().tobytes() == expected.tobytes()
    narrow = tensor.bfloat16()
    assert torch.equal(tile.jit(lambda x, scale: x * scale)(narrow, 0.5), narrow * 0.5)
    with pytest.raises(tile.Error, match="argument 'x'.*sparse"):
        layer(tensor.to_sparse(), w, b)


def test_autograd_goes_through_twice():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in [(3, 2), (2, 2), (2,)]]
    assert torch.autograd.gradcheck(layer, inputs) and torch.autograd.gradgradcheck(layer, inputs)
    both = tile.jit(lambda x, n: (x.argmax(), tile.exp(x) * n))
    assert torch.autograd.gradcheck(lambda x: both(x, 3)[1], inputs[:1])


def test_autograd_goes_through_written_buffers():
    @tile.jit
    def square(x, out):
        for i in tile.grid(x.shape[0], step=4):
            tile.store(tile.load(x, i, 4) ** 2, out, i)

    x, out = torch.arange(6.0, requires_grad=True), torch.zeros(6)
    square(x, out)
    (out * 3).sum().backward()
    assert np.array_equal(x.grad, 6 * np.arange(6))
