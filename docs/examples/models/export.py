"""Writes a small PyTorch model as net.mlir and net.onnx, with an input and its result in net.npz."""

import numpy as np
import torch
from torch import nn
from torch_mlir import fx

model = nn.Sequential(
    nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(392, 10)
).eval()
images = torch.randn(2, 3, 16, 16)

with torch.no_grad():
    np.savez("net.npz", in0=images.numpy(), out0=model(images).numpy())
    program = torch.export.export(model, (images,), dynamic_shapes=({0: torch.export.Dim("batch")},))
    with open("net.mlir", "w") as file:
        print(fx.export_and_import(program, output_type="linalg-on-tensors"), file=file)
    torch.onnx.export(model, (images,), "net.onnx")
