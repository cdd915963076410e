"""The subject network, and its export. `oddwatch.features.detect.network` describes its maps."""

import copy
from pathlib import Path

import onnx
import torch
from torch import nn
from torch.nn import functional

from oddwatch.features.detect.network import OUTPUTS
from oddwatch.features.detect.planes import PLANES


def _layer(inputs: int, outputs: int, stride: int = 1, side: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(cells: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(cells, scale_factor=2.0)


class SubjectNetwork(nn.Module):
    """Plain convolutions down to stride 32 and added back up, with a head at stride 16 and one at stride 4.

    Most weights are in the coarse layers, where they cost least. Widths are multiples of 16, at which
    OpenCV's convolutions are nearly twice as fast.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stem = _layer(PLANES, 32, side=1)
        self.side4 = nn.Sequential(_layer(32, 16, side=1), _layer(16, 16))
        self.down8 = nn.Sequential(_layer(32, 32, 2), _layer(32, 32))
        self.deep8 = _layer(32, 32)
        self.down16 = nn.Sequential(_layer(32, 64, 2), _layer(64, 64))
        self.down32 = nn.Sequential(_layer(64, 96, 2), _layer(96, 96))
        self.deep32 = nn.Sequential(_layer(96, 96), _layer(96, 96))
        self.up32, self.up16, self.up8 = (_layer(*pair, side=1) for pair in ((96, 64), (64, 32), (32, 16)))
        self.mix16, self.mix8, self.mix4 = _layer(64, 64), _layer(32, 32), _layer(16, 16)
        self.coarse, self.fine = nn.Conv2d(64, OUTPUTS, 1), nn.Conv2d(16, OUTPUTS, 1)
        for head in (self.coarse, self.fine):
            nn.init.normal_(head.weight, std=0.01)
            head.bias.data[0] = -4.0  # nearly no cell is a centre
            head.bias.data[1:5] = 1.0

    def forward(self, planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        at4 = self.stem(planes)
        at8 = self.down8(at4)
        at8 = at8 + self.deep8(at8)
        at16 = self.down16(at8)
        at32 = self.down32(at16)
        at16 = self.mix16(at16 + _doubled(self.up32(at32 + self.deep32(at32))))
        at8 = self.mix8(at8 + _doubled(self.up16(at16)))
        at4 = self.mix4(self.side4(at4) + _doubled(self.up8(at8)))
        return self.fine(at4), self.coarse(at16)


def export(network: SubjectNetwork, path: Path) -> None:
    """Write it as ONNX, for pictures of any size that is a multiple of 32."""
    names = ["planes", "fine", "coarse"]
    torch.onnx.export(
        copy.deepcopy(network).eval().to(memory_format=torch.contiguous_format),
        (torch.zeros(1, PLANES, 16, 16),),
        path,
        input_names=names[:1],
        output_names=names[1:],
        dynamic_axes={name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in names},
        dynamo=False,
    )
    onnx.checker.check_model(path)
