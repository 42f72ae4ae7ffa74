#!/usr/bin/env python3
"""Write a small CNN as model.mlir, and an image with PyTorch's scores for it as sample.h."""

from pathlib import Path

import torch
from torch import nn
from torch_mlir import fx


def format_array(name: str, values: torch.Tensor) -> str:
    numbers = ", ".join(f"{value.hex()}f" for value in values.flatten().tolist())
    return f"static const float {name}[] = {{{numbers}}};\n"


torch.manual_seed(0)
model = nn.Sequential(
    *(nn.Conv2d(1, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)),
    *(nn.Conv2d(8, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2)),
    *(nn.Flatten(), nn.Linear(16 * 7 * 7, 10)),
).eval()
image = torch.randn(1, 1, 28, 28)

linalg = fx.export_and_import(model, image, output_type="linalg-on-tensors", func_name="forward")
Path("model.mlir").write_text(linalg.operation.get_asm())
Path("sample.h").write_text(format_array("image", image) + format_array("expected", model(image)))
