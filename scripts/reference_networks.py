"""Some of mgc's networks in plain PyTorch, for the tests and the benchmark.

Each is a list of its layers in order, so it loads the head.safetensors that mgc writes. It takes clips as
[batch, time, bands], with one band for a waveform.
"""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Body = Callable[["Network", Tensor], Tensor]


class IndRnn(nn.Linear):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width)
        self.recurrent = nn.Parameter(torch.rand(width))

    def forward(self, input: Tensor) -> Tensor:
        most = 2 ** (1 / input.shape[1])
        return recur(super().forward(input), self.recurrent.clamp(-most, most))


def recur(drives: Tensor, memory: Tensor) -> Tensor:
    states = [torch.zeros_like(drives[:, 0])]
    for drive in drives.unbind(1):
        states.append(torch.addcmul(drive, states[-1], memory).relu())
    return torch.stack(states[1:], 1)


class Positions(nn.Module):
    def __init__(self, shape: torch.Size) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(shape))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.weight


class Network(nn.ModuleList):
    """Its first pass, on `example`, makes the layers."""

    def __init__(self, name: str, example: Tensor, classes: int) -> None:
        super().__init__()
        self.body, self.classes = BODIES[name], classes
        self.remaining: Iterator[nn.Module] = iter([])
        self.layout = torch.contiguous_format
        with torch.no_grad():
            self.eval()(example)

    def layer(self, make: Callable[[], nn.Module], x: Tensor) -> Any:
        if (module := next(self.remaining, None)) is None:
            self.append(module := make().eval())
        return module(x)

    def conv(self, x: Tensor, filters: int, kernel: Any, **options: Any) -> Any:
        x = x.contiguous(memory_format=self.layout)
        return self.layer(lambda: nn.Conv2d(x.shape[1], filters, kernel, **options), x)

    def norm(self, x: Tensor) -> Any:
        return self.layer(lambda: (nn.BatchNorm2d if x.dim() == 4 else nn.BatchNorm1d)(x.shape[1]), x)

    def layer_norm(self, x: Tensor) -> Any:
        return self.layer(lambda: nn.LayerNorm(x.shape[-1]), x)

    def dense(self, x: Tensor, width: int) -> Any:
        return self.layer(lambda: nn.Linear(x.shape[-1], width), x)

    def gru(self, x: Tensor, width: int, **options: Any) -> Any:
        return self.layer(lambda: nn.GRU(x.shape[-1], width, batch_first=True, **options), x)

    def drop(self, x: Tensor, rate: float) -> Tensor:
        return F.dropout(x, rate, self.training)

    def forward(self, clips: Tensor) -> Any:
        self.remaining = iter(list(self))
        return self.dense(self.body(self, clips), self.classes)


def by_time(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1).flatten(2)


def pool(x: Tensor, size: int) -> Any:
    return F.max_pool2d(x, [min(size, length) for length in x.shape[2:]])


def pons_cnn(net: Network, clips: Tensor) -> Tensor:
    def unit(x: Tensor, filters: int, taps: int, **options: Any) -> Any:
        return net.norm(net.conv(x, filters, (1, taps), **options).relu_())

    x = unit(clips.flatten(1)[:, None, None], 64, 3, stride=(1, 3))
    for filters in (64, 64, 128, 128, 128, 256):
        x = pool(unit(x, filters, 3), 3)
    x = unit(x, 512, 7)
    x = pool(x + unit(x, 512, 7, padding=(0, 3)), 2)
    x = (x + unit(x, 512, 7, padding=(0, 3))).flatten(2)
    x = net.drop(torch.cat([x.amax(2), x.mean(2)], 1), 0.5)
    return net.drop(net.norm(net.dense(x, 500).relu_()), 0.5)


def poonia_cnn(net: Network, clips: Tensor) -> Tensor:
    x = clips[:, None]
    for filters in (16, 32, 64, 128, 256):
        x = pool(net.conv(x, filters, 3, padding=1), 2).relu()
    return net.drop(by_time(x).flatten(1), 0.5)


def hassan_blocks(net: Network, clips: Tensor, widths: list[int]) -> Tensor:
    x = clips[:, None]
    for filters in widths:
        x = pool(net.norm(net.conv(x, filters, 3, padding=1)), 4).relu()
    return by_time(x)


def hassan_cnn(net: Network, clips: Tensor) -> Any:
    return net.dense(hassan_blocks(net, clips, [32, 64, 128]).flatten(1), 128).relu()


def hassan_crnn(net: Network, clips: Tensor) -> Any:
    return torch.cat(net.gru(hassan_blocks(net, clips, [32, 64]), 128, bidirectional=True)[1].unbind(), 1)


def hassan_transformer(net: Network, clips: Tensor) -> Tensor:
    patches = net.conv(clips[:, None], 128, 16, stride=16).flatten(2).transpose(1, 2)
    x = net.layer(lambda: Positions(patches.shape[1:]), patches)
    for _ in range(4):
        parts = [
            part.unflatten(2, (4, 32)).transpose(1, 2)
            for part in net.dense(net.layer_norm(x), 384).chunk(3, 2)
        ]
        x = x + net.dense(F.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2), 128)
        x = x + net.dense(net.drop(F.gelu(net.dense(net.layer_norm(x), 256)), 0.3), 128)
    return net.drop(net.layer_norm(x).mean(1), 0.3)


def choi_crnn(net: Network, clips: Tensor) -> Tensor:
    x = clips[:, None]
    for filters, size in [(64, 2), (128, 3), (128, 4), (128, 4)]:
        x = net.drop(F.elu(pool(net.norm(net.conv(x, filters, 3, padding=1)), size)), 0.1)
    return net.drop(net.gru(net.gru(by_time(x), 32)[0], 32)[0][:, -1], 0.3)


def bbnn(net: Network, clips: Tensor) -> Any:
    def unit(x: Tensor, kernel: int) -> Any:
        return net.conv(net.norm(x).relu_(), 32, kernel, padding=kernel // 2)

    x = F.max_pool2d(net.norm(net.conv(clips[:, None], 32, 3, padding=1)), (4, 1)).relu()
    for _ in range(3):
        branches = [unit(x, 1), unit(unit(x, 1), 3), unit(unit(x, 1), 5), unit(F.max_pool2d(x, 3, 1, 1), 1)]
        x = torch.cat([x, *branches], 1)
    return net.norm(F.avg_pool2d(unit(x, 1), 2)).relu_().mean((2, 3))


def indrnn(net: Network, clips: Tensor) -> Tensor:
    def block(x: Tensor) -> Any:
        return net.norm(net.layer(lambda: IndRnn(x.shape[2], 128), x).flatten(0, 1)).unflatten(0, x.shape[:2])

    for _ in range(5):
        clips = block(clips)
    return net.drop(clips[:, -1], 0.25)


BODIES: dict[str, Body] = {
    body.__name__.replace("_", "-"): body
    for body in [pons_cnn, poonia_cnn, hassan_cnn, hassan_transformer, hassan_crnn, choi_crnn, bbnn, indrnn]
}
