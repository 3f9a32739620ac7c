"""Where a network's weights come from, and how they are kept."""

from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save
from torch import nn

from platewise.errors import UsageError
from platewise.media.files import write_whole
from platewise.vision.networks import Reader, load_checkpoint

BACKBONE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"


def save_checkpoint(network: nn.Module, file: Path) -> None:
    """Keep the weights in fp16. Small tensors stay as they are: a variance can overflow it."""
    weights = {k: (v.half() if v.ndim > 1 else v).cpu().contiguous() for k, v in network.state_dict().items()}
    write_whole(file, save(weights, {"alphabet": network.alphabet} if isinstance(network, Reader) else None))


def load_backbone(network: nn.Module) -> None:
    """Download the ImageNet weights of MobileNetV4 into as many of its strides as the network has."""
    published = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
    layers = [("conv_stem", "bn1")] + [(f"blocks.{s}.{b}.conv", f"blocks.{s}.{b}.bn1") for s in (0, 1) for b in (0, 1)]
    for block in (f"blocks.{stage}.{index}" for stage in (2, 3) for index in range(6)):
        parts = (f"{block}.{part}" for part in ("dw_start", "pw_exp", "dw_mid", "pw_proj"))
        layers += [(f"{part}.conv", f"{part}.bn") for part in parts if f"{part}.conv.weight" in published]
    # The published network takes RGB.
    published["conv_stem.weight"] = published["conv_stem.weight"].flip(1)
    strides = nn.Sequential(*(layer for name, layer in network.named_children() if name.startswith("stride")))
    ours = [module for module in strides.modules() if isinstance(module, nn.Conv2d | nn.BatchNorm2d)]
    for module, name in zip(ours, (name for pair in layers for name in pair), strict=False):
        module.load_state_dict({key: published[f"{name}.{key}"] for key in module.state_dict()})


def average(network: nn.Module, first: Path, second: Path, share: float, out: Path) -> None:
    """Write the mean of two checkpoints of `network` that have a common start, with `share` of the first.

    Symbols that only the first one reads keep its weights.
    """
    if out.exists():
        raise UsageError(f"{out} exists: choose another --out")
    load_checkpoint(network, first)
    weights = {key: value.clone() for key, value in network.state_dict().items()}
    load_checkpoint(network, second)
    if any(value.shape != weights[key].shape for key, value in network.state_dict().items()):
        raise UsageError(f"{second} is pruned further than {first}, so the two cannot be averaged")
    for key, value in network.state_dict().items():
        if value.is_floating_point():
            value.lerp_(weights[key], share)
    save_checkpoint(network, out)
