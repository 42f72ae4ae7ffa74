"""A PyTorch model through torch-mlir and devmem."""

import torch
from torch import nn
from torch_mlir import fx

import devmem

model = nn.Sequential(
    nn.Conv2d(3, 8, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(8 * 15 * 15, 10)
).eval()
x = torch.randn(4, 3, 32, 32)

linalg = fx.export_and_import(model, x, output_type="linalg-on-tensors", func_name="forward")
module = devmem.compile(linalg)
y = torch.from_dlpack(module.forward(x))

torch.testing.assert_close(y, model(x))
print("matches PyTorch;", module.report)
