"""The networks in torch, for training and GPUs. Each takes normalised BGR pictures, batch x 3 x height x width."""

from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional as F

from platewise.errors import ModelError
from platewise.results import COLOURS
from platewise.vision import migration
from platewise.vision.published.windows import Classifier
from platewise.vision.shapes import ALPHABET, KINDS, PRINTING, Verdict

PIXEL_MEAN, PIXEL_STD = 115, 57.375
"""The detector's normalisation. The mean is whole so that raw bytes are its exact int8 input."""


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def separable(channels: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(conv(channels, channels, kernel, groups=channels), conv(channels, channels, 1))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = conv(channels, channels)
        self.second = conv(channels, channels)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.second(self.first(x)))


class Bottleneck(nn.Module):
    """MobileNetV4's universal inverted bottleneck. A depthwise kernel of 0 leaves that layer out."""

    def __init__(self, inputs: int, wide: int, outputs: int, first: int, middle: int, stride: int = 1) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            conv(inputs, inputs, first, groups=inputs)[:2] if first else nn.Identity(),
            conv(inputs, wide, 1),
            conv(wide, wide, middle, stride, groups=wide) if middle else nn.Identity(),
            conv(wide, outputs, 1)[:2],
        )
        self.skip = stride == 1

    def forward(self, x: Tensor) -> Tensor:
        changed: Tensor = self.layers(x)
        return x + changed if self.skip else changed


class Attention(nn.Module):
    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.heads, self.scale = heads, (width // heads) ** -0.5
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.mlp_norm = nn.LayerNorm(width)
        self.mlp = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.attention_norm(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        # On 32 cells this trains several times as fast on a CPU as torch's fused attention.
        weights = (q @ k.transpose(2, 3) * self.scale).softmax(3)
        x = x + self.merge((weights @ v).transpose(1, 2).flatten(2))
        mixed: Tensor = x + self.mlp(self.mlp_norm(x))
        return mixed


def _to_stride_16() -> tuple[nn.Sequential, nn.Sequential]:
    fine = nn.Sequential(
        conv(3, 32, stride=2), conv(32, 32, stride=2), conv(32, 32, 1), conv(32, 96, stride=2), conv(96, 64, 1)
    )
    return fine, nn.Sequential(
        Bottleneck(64, 192, 96, 5, 5, stride=2),
        *(Bottleneck(96, 192, 96, 0, 3) for _ in range(4)),
        Bottleneck(96, 384, 96, 3, 0),
    )


def slow_to_train(network: nn.Module) -> list[nn.Module]:
    """A MobileNet's stem, and the few depthwise filters whose gradients cost a CPU more than the rest of a step."""
    depthwise = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d) and layer.groups > 1]
    slow = [layer for layer in depthwise if layer.kernel_size[0] > 3 or layer.stride[0] > 1]
    return [network.get_submodule("stride8.0"), network.get_submodule("stride8.1"), *slow]


class Detector(nn.Module):
    """Centres and boxes of plates and vehicles at stride 8, and vehicle kinds at stride 16.

    Maps 0 and 1 are the centre logits of plates and vehicles. Maps 2-5 and 6-9 are their boxes,
    as `dx, dy, log w, log h` in cells from the cell's centre.
    """

    def __init__(self) -> None:
        super().__init__()
        # The three strides are mobilenetv4_conv_small, layer for layer, without its last block.
        self.stride8, self.stride16 = _to_stride_16()
        self.stride32 = nn.Sequential(
            Bottleneck(96, 576, 128, 3, 3, stride=2),
            Bottleneck(128, 512, 128, 5, 5),
            Bottleneck(128, 512, 128, 0, 5),
            Bottleneck(128, 384, 128, 0, 5),
            *(Bottleneck(128, 512, 128, 0, 3) for _ in range(2)),
        )
        self.side8, self.side16, self.side32 = conv(64, 64, 1), conv(96, 64, 1), conv(128, 64, 1)
        self.mix16 = separable(64, 5)
        self.mix8 = nn.Sequential(separable(64), separable(64))
        self.head = nn.Conv2d(64, 10, 1)
        self.kind16, self.kind32 = conv(96, 64, 1), nn.Sequential(conv(128, 64, 1), separable(64))
        self.kind_head = nn.Conv2d(64, len(KINDS), 1)
        # Nearly every cell is empty, and focal loss diverges unless the first guess says so.
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias[:2], -4.0)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        fine = self.stride8(x)
        middle = self.stride16(fine)
        coarse = self.stride32(middle)
        kinds = self.kind_head(self.kind16(middle) + _doubled(self.kind32(coarse)))
        middle = self.mix16(self.side16(middle) + _doubled(self.side32(coarse)))
        return self.head(self.mix8(self.side8(fine) + _doubled(middle))), kinds


def _doubled(x: Tensor) -> Tensor:
    doubled: Tensor = F.interpolate(x, scale_factor=2.0)
    return doubled


class CornerFinder(nn.Module):
    """Four corners, clockwise from the top left, from -1 to 1 across the window."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            conv(3, 16, stride=2), conv(16, 32, stride=2), Residual(32),
            conv(32, 64, stride=2), Residual(64), conv(64, 64, stride=2),
        )  # fmt: skip
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(64 * 4 * 6, 128), nn.ReLU(), nn.Linear(128, 8))

    def forward(self, x: Tensor) -> tuple[Tensor]:
        return (self.head(self.features(x)).unflatten(1, (4, 2)),)


class Reader(nn.Module):
    """Logits of 64 CTC frames, of the `Verdict`, and of each frame's printing.

    Its two rows of cells are read one after the other, so a two-row plate needs no mode.
    """

    def __init__(self, alphabet: str = ALPHABET, width: int = 192) -> None:
        super().__init__()
        self.alphabet = alphabet
        self.features = nn.Sequential(
            conv(3, 32, stride=2), conv(32, 96, stride=2), Residual(96),
            conv(96, 160, stride=2), Residual(160),
            nn.Conv2d(160, width, (4, 3), (2, 1), (0, 1)), nn.BatchNorm2d(width),
        )  # fmt: skip
        self.position = nn.Parameter(torch.randn(2 * 16, width) * 0.1)
        self.context = nn.Sequential(*(Attention(width) for _ in range(3)), nn.LayerNorm(width))
        self.head = nn.Linear(width, 2 * (len(alphabet) + 1))
        self.printing_head = nn.Linear(width, 2 * PRINTING)
        self.verdict_cells = nn.Sequential(nn.LayerNorm(2 * width), nn.Linear(2 * width, 96), nn.ReLU())
        self.verdict_head = nn.Linear(2 * 96, len(Verdict))

    def fitted(self, weights: dict[str, Tensor], alphabet: str) -> dict[str, Tensor]:
        """The weights of a reader of another alphabet. A symbol that it lacks keeps the weights that it has here."""
        shared = [(ours, alphabet.index(c)) for ours, c in enumerate(self.alphabet) if c in alphabet]
        ours, theirs = torch.tensor([(-1, -1), *shared]).T + 1
        head = {key: value.detach().cpu().clone() for key, value in self.head.named_parameters("head")}
        for key, value in head.items():
            value.unflatten(0, (2, -1))[:, ours] = weights[key].unflatten(0, (2, -1))[:, theirs].float()
        return weights | head

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        seen = self.features(x).flatten(2).transpose(1, 2) + self.position
        cells = self.context(seen)
        evidence = self.verdict_cells(torch.cat([seen, cells], 2))
        verdict = self.verdict_head(torch.cat([evidence.mean(1), evidence.amax(1)], 1))
        frames, printing = (head(cells).unflatten(2, (2, -1)).flatten(1, 2) for head in (self.head, self.printing_head))
        return frames, verdict, printing


class WordClassifier(nn.Module):
    """Logits for "a word" and "on a panel", then the panel's offset (-1 to 1) and size (0 to 1) in the window."""

    def __init__(self) -> None:
        super().__init__()
        self.stride8, self.stride16 = _to_stride_16()
        self.narrow = conv(96, 32, 1)
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(32 * 4 * 8, 128), nn.ReLU(), nn.Linear(128, 6))

    def forward(self, x: Tensor) -> tuple[Tensor]:
        return (self.head(self.narrow(self.stride16(self.stride8(x)))),)


class ColourClassifier(nn.Module):
    """Two opinions, each the logits of the `COLOURS` and of "unclear". Their sum is right more often than either.

    One comes from a pretrained MobileNet, and one from a few layers that know nothing but paint.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stride8, self.stride16 = _to_stride_16()
        self.mix = conv(64 + 96, 64, 1)
        self.plain = nn.Sequential(conv(3, 16, stride=2), conv(16, 32, stride=2), conv(32, 32, stride=2), conv(32, 64))
        self.heads = nn.ModuleList(nn.Conv2d(64, 1 + len(COLOURS) + 1, 1) for _ in range(2))

    def forward(self, x: Tensor) -> tuple[Tensor]:
        fine = self.stride8(x)
        seen = self.mix(torch.cat([fine, _doubled(self.stride16(fine))], 1)), self.plain(x)
        cells = torch.stack([head(each).flatten(2) for head, each in zip(self.heads, seen, strict=True)], 1)
        # Each cell votes, with a weight that says whether it is paint.
        return ((cells[:, :, 1:] * cells[:, :, :1].softmax(3)).sum(3),)


class SlidingPerceptron(nn.Module):
    """A perceptron with one hidden layer, at every window of a picture at once."""

    def __init__(self, shape: Classifier) -> None:
        super().__init__()
        self.hidden = nn.Conv2d(len(shape.floors), shape.hidden, shape.kernel[::-1], shape.stride)
        self.head = nn.Conv2d(shape.hidden, shape.outputs, 1)

    def forward(self, x: Tensor) -> tuple[Tensor]:
        return (self.head(F.relu(self.hidden(x))),)


def centred(pictures: Tensor) -> Tensor:
    """The detector's input from uint8 pictures, batch x height x width x 3."""
    return (pictures.permute(0, 3, 1, 2).float() - PIXEL_MEAN) / PIXEL_STD


def standardised(pictures: Tensor) -> Tensor:
    """The other networks' input. Each crop sets its own scale, which is what reads near-black plates."""
    x = pictures.float() / 255
    x = x - x.mean((1, 2, 3), keepdim=True)
    return (x / ((x * x).mean((1, 2, 3), keepdim=True).sqrt() + 0.01)).permute(0, 3, 1, 2)


def resize(layer: nn.Module, weights: dict[str, Tensor]) -> None:
    """Give a convolution or a batch norm these weights, which may have fewer channels than it."""
    for key, value in weights.items():
        old, value = getattr(layer, key), value.detach().to(getattr(layer, key), copy=True)
        setattr(layer, key, nn.Parameter(value, old.requires_grad) if isinstance(old, nn.Parameter) else value)
    if isinstance(layer, nn.Conv2d):
        layer.groups = len(layer.weight) if layer.groups > 1 else 1
        layer.out_channels, layer.in_channels = len(layer.weight), layer.weight.shape[1] * layer.groups


def load_checkpoint(network: nn.Module, file: Path) -> None:
    try:
        with safe_open(file, "numpy") as stored:
            arrays, notes = {key: stored.get_tensor(key) for key in stored.keys()}, stored.metadata() or {}  # noqa: SIM118
        migration.current_checkpoint(arrays, notes)
        weights = {key: torch.from_numpy(array) for key, array in arrays.items()}
        for name, layer in network.named_modules():
            # A pruned network is narrower than it was built.
            if isinstance(layer, nn.Conv2d | nn.BatchNorm2d) and "head" not in name:
                own = {key: each for key, each in layer.state_dict().items() if each.ndim}
                if weights[f"{name}.weight"].numel() < own["weight"].numel():
                    resize(layer, {key: weights[f"{name}.{key}"] for key in own})
        network.load_state_dict(network.fitted(weights, notes["alphabet"]) if isinstance(network, Reader) else weights)
    except (OSError, KeyError, SafetensorError, RuntimeError) as error:
        raise ModelError(f"{file} is not a checkpoint of this network: {str(error).splitlines()[0]}") from error
