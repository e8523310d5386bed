# RUN: %pytest %s
"""Modules, ONNX files and torch.compile."""

import pickle
import runpy

import numpy as np
import onnx
import onnx.parser
import pytest
import tile
import torch
import transformers
from torch import nn

SHIFT = 1.0


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.mix = nn.Embedding(11, 6), nn.Linear(6, 5)
        self.register_buffer("scale", torch.rand(5), persistent=False)

    def forward(self, ids, flip=False):
        y = self.mix(self.embed(ids)).cumsum(1) * self.scale + SHIFT
        return {"y": -y if flip or ids.shape[1] > 8 else y, "length": ids.shape[1]}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_dynamic_batch_and_length(python, tmp_path):
    net, ids = Net().eval(), torch.randint(11, (3, 9))
    model = tile.compile(net, ids[:1, :4], dynamic=[0, 1])
    for part in (ids[:, :7], ids[:1, :1]):
        torch.testing.assert_close(model(part), net(part))
    assert torch.equal(model(ids=ids[1:2, :7])["y"], model(ids[:, :7])["y"][1:2])
    for arguments, message in [
        ((ids,), "exported for .*8"),
        ((ids[0],), "'ids'.*shape"),
        ((ids.int()[:, :2],), "'ids'.*int64"),
    ]:
        with pytest.raises(tile.Error, match=message):
            model(*arguments)
    with pytest.raises(tile.Error, match="models-are-imported.py"):
        model(ids[:, :2] + 11)
    assert torch.equal(pickle.loads(pickle.dumps(model))(ids[:, :5])["y"], model(ids[:, :5])["y"])

    (tmp_path / "kernel").write_bytes(
        pickle.dumps((model.kernel, ids[:, :5].numpy(), model(ids[:, :5])["y"].numpy()))
    )
    script = "import pickle, sys\nf, x, y = pickle.load(open('kernel', 'rb'))\n"
    script += "print((f(x)[0] == y).all(), 'torch' in sys.modules)"
    assert python(script).stdout == "True False\n"


def test_by_default_a_model_adapts_to_its_calls():
    net, ids = Net().eval(), torch.randint(11, (4, 9))
    model = tile.compile(net, ids[:2, :3])
    for part in (ids[:2, :3], ids[:3, :3], ids[:, :3]):
        torch.testing.assert_close(model(part), net(part))
    assert "tensor<?x3xi64>" in model.mlir and isinstance(model(ids[:2, :3].numpy())["y"], np.ndarray)
    net.mix.bias.data += 1
    with pytest.raises(tile.Error, match="has changed since it was compiled"):
        model(ids)


def test_the_cache_skips_the_export_until_the_module_changes(monkeypatch):
    net, ids = Net().eval(), torch.randint(11, (2, 3))
    first = tile.compile(net, ids)(ids)["y"]
    monkeypatch.setattr(torch.export, "export", None)
    assert torch.equal(tile.compile(net, ids)(ids)["y"], first)
    for weights in (net.mix.bias.data, net.scale):
        weights.neg_()
        with pytest.raises(tile.Error, match="not callable"):
            tile.compile(net, ids)
        weights.neg_()
    monkeypatch.setitem(globals(), "SHIFT", 2.0)
    with pytest.raises(tile.Error, match="not callable"):
        tile.compile(net, ids)


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize(
    "module, message",
    [
        (Apply(lambda x: x.sort().values), "models-are-imported.py.*sort"),
        (Apply(torch.lgamma), "aten.lgamma"),
        (nn.BatchNorm1d(3), r"changes 'running_mean'.*\.eval\(\)"),
        (nn.Dropout(), r"dropout.*\.eval\(\)"),
        (nn.Linear(4, 4), "fails on these inputs"),
    ],
)
def test_what_cannot_be_imported_is_named(module, message):
    with pytest.raises(tile.Error, match=message):
        tile.compile(module, torch.rand(2, 3))


def test_gpt2_takes_token_ids_alone_and_generates(examples):
    config = transformers.GPT2Config(
        vocab_size=29, n_embd=8, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0, initializer_range=1.0
    )
    gpt2, ids = transformers.GPT2LMHeadModel(config).eval(), torch.randint(29, (1, 5))
    example = runpy.run_path(examples / "python" / "generate.py")
    with torch.no_grad():
        torch.testing.assert_close(
            tile.compile(gpt2, ids)(ids).logits, gpt2(ids).logits, atol=1e-4, rtol=1e-4
        )
        step, cache = example["compile_decoder"](gpt2)
        assert example["generate"](step, ids, cache, 9) == example["generate"](gpt2, ids, None, 9)


def test_torch_compile_follows_shapes_and_weights():
    net = nn.Sequential(nn.Linear(4, 3), nn.GELU(), nn.LayerNorm(3))
    compiled = torch.compile(net, backend="tile", options={"target": "nvvm"})
    for rows in (2, 3, 5):
        x = torch.randn(rows, 4)
        torch.testing.assert_close(compiled(x), net(x), atol=1e-4, rtol=1e-4)
        net[0].weight.data += 1


def test_an_imported_transformer_trains_alike_on_every_target():
    weights = []
    for target in ("host", "rvv", "nvvm"):
        torch.manual_seed(0)
        torch.compiler.reset()
        block = nn.TransformerEncoderLayer(8, 2, 12, dropout=0, activation="gelu", batch_first=True)
        net = nn.Sequential(nn.Embedding(11, 8), block, nn.Linear(8, 11), nn.LogSoftmax(-1))
        ids = torch.randint(11, (2, 5))
        wanted = nn.functional.one_hot(ids.roll(1, 1), 11)
        compiled, losses = torch.compile(net, backend="tile", options={"target": target}), []
        expected = torch.autograd.grad(-(net(ids) * wanted).sum(), list(net.parameters()))
        for step in range(3):
            losses.append(-(compiled(ids) * wanted).sum())
            gradients = torch.autograd.grad(losses[-1], list(net.parameters()))
            if step == 0:
                torch.testing.assert_close(gradients, expected, atol=1e-4, rtol=1e-4)
            for parameter, gradient in zip(net.parameters(), gradients):
                parameter.data -= gradient / 64
        assert losses[0] > losses[1] > losses[2]
        weights.append(b"".join(parameter.detach().numpy().tobytes() for parameter in net.parameters()))
    assert len(set(weights)) == 1


def test_onnx(tmp_path, random):
    def saved(body):
        header = '<ir_version: 8, opset_import: ["" : 13]>'
        header += " net (float[N, 2] images) => (float[N, 2] y) <float[2] b = {1, -1}>"
        onnx.save(onnx.parser.parse_model(f"{header} {{ {body} }}"), tmp_path / "my net.onnx")
        return tmp_path / "my net.onnx"

    model, x = tile.compile(saved("s = Add(images, b) y = Relu(s)")), random(5, 2)
    assert (model(images=x) == np.maximum(x + np.float32([1, -1]), 0)).all() and model(x[:2]).shape == (2, 2)
    assert tile.compile(tmp_path / "my net.onnx", x).signature.arguments[0].shape == (5, 2)
    with pytest.raises(tile.Error, match="no op Invented"):
        tile.compile(saved("y = Invented(images)"))
    with pytest.raises(tile.Error, match="torch-mlir"):
        tile.compile(saved("y = Unique<axis = 0>(images)"))
    (tmp_path / "text.onnx").write_text("version https://git-lfs")
    with pytest.raises(tile.Error, match="cannot read .* as ONNX"):
        tile.compile(tmp_path / "text.onnx")
