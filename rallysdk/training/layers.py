"""The parts that the picture networks share."""

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, logsigmoid

from rallysdk.inference import GREY

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
SPREAD = 58
"""Of the bytes in the pictures that the backbone first learnt from."""


def conv(inputs: int, outputs: int, kernel: int, dilation: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2 * dilation, dilation=dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU())


class Backbone(nn.Module):
    """A timm network of the MobileNet or EfficientNet family, giving its features at the `strides` asked for."""

    def __init__(self, name: str, strides: tuple[int, ...], *, pretrained: bool, channels_in: int = 3) -> None:
        super().__init__()
        whole = timm.create_model(name, pretrained=pretrained, in_chans=channels_in, features_only=True)
        self.stem = nn.Sequential(*(getattr(whole, part, nn.Identity()) for part in ("conv_stem", "bn1", "act1")))
        stages = list(whole.get_submodule("blocks").children())
        # A closing stage of one 1 × 1 convolution only widens the features for a classifier.
        stages = stages[:-1] if type(next(stages[-1].children())).__name__ == "ConvBnAct" else stages
        last_at: dict[int, tuple[int, int]] = {}
        with torch.no_grad():
            features = self.stem.eval()(torch.zeros(1, channels_in, 64, 64))
            for index, stage in enumerate(stages):
                features = stage.eval()(features)
                last_at[64 // features.shape[-1]] = index, features.shape[1]
        self.taps = [last_at[stride][0] for stride in strides]
        self.channels = [last_at[stride][1] for stride in strides]
        self.stages = nn.ModuleList(stages[: self.taps[-1] + 1])
        self.train()

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features, levels = self.stem(pictures), []
        for stage in self.stages:
            features = stage(features)
            levels.append(features)
        return [levels[tap] for tap in self.taps]


class TopDown(nn.Module):
    """Merges features, finest first and each half the size of the last, into one map as fine as the first."""

    def __init__(self, channels: list[int], width: int) -> None:
        super().__init__()
        self.lateral = nn.ModuleList(conv(count, width, 1) for count in channels)
        self.fuse = nn.ModuleList(conv(width, width, 3) for _ in channels[1:])

    def forward(self, levels: list[Tensor]) -> Tensor:
        merged: Tensor = self.lateral[-1](levels[-1])
        for index in reversed(range(len(self.fuse))):
            merged = self.fuse[index](self.lateral[index](levels[index]) + interpolate(merged, scale_factor=2.0))
        return merged


def from_bytes(pictures: Tensor) -> Tensor:
    """(batch, height, width, RGB) in 0..255 as the (batch, RGB, height, width) that a backbone takes."""
    return (pictures.permute(0, 3, 1, 2).float() - GREY) / SPREAD


def focal_loss(logits: Tensor, target: Tensor, weight: Tensor | float = 1.0) -> Tensor:
    """Summed cross-entropy against soft peaks, in which cells that are nearly right count for little."""
    logits = logits.float()
    entropy = -target * logsigmoid(logits) - (1 - target) * logsigmoid(-logits)
    return (weight * (logits.sigmoid() - target).square() * entropy).sum()


def recolour(pictures: Tensor) -> Tensor:
    """Other light, surfaces and sensors for (batch, ..., RGB) in 0..255: one change an example, with new noise
    in every pixel, so the frames of one example stay alike.
    """
    count, device = len(pictures), pictures.device

    def uniform(low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(count, *shape, device=device)

    with torch.autocast(device.type, enabled=False):
        identity = torch.eye(3, device=device).expand(count, 3, 3)
        shuffled = identity[0][uniform(0, 1, 3).argsort()]
        hue = torch.lerp(identity, shuffled, (uniform(-1.5, 1.5, 1, 1)).clamp(0, 1))
        mix = torch.lerp(torch.full_like(hue, 1 / 3), hue, uniform(0.5, 1.3, 1, 1)) * uniform(0.9, 1.1, 1, 3)
        pixels = (pictures.reshape(count, -1, 3).float() / 255 @ mix).clamp(0, 1) ** uniform(-0.4, 0.4, 1, 1).exp()
        pixels = pixels * uniform(0.6, 1.25, 1, 1) + uniform(-0.06, 0.1, 1, 1)
        pixels = pixels + torch.randn_like(pixels) * uniform(-0.01, 0.02, 1, 1).clamp(min=0)
        return (255 * pixels.clamp(0, 1)).reshape(pictures.shape)
