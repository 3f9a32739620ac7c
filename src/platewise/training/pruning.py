"""Making a network faster by taking out the channels that it misses least.

This is Optimal Brain Surgeon, a channel at a time. The layer that read a channel is refitted to make up for it from
the others. What is still lost is weighed by how much the recipe's loss depends on that layer's outputs.
"""

from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from platewise.training.recipe import Recipe
from platewise.vision import networks

BATCHES, PLACES = 24, 6000
"""The statistics come from so many places of a layer in each of so many batches."""
BLOCK = 16
"""ONNX Runtime's fast convolutions take channels in multiples of this."""
DAMPING = 1e-4
PER_OUTPUT, UNPACKED = 15, 5
"""In multiplications, as timed in int8: storing one output, and one tap of a filter over fewer than four channels."""


class _Link:
    """The channels between two dense convolutions, with the layers that they pass through."""

    def __init__(self, layers: list[nn.Module], reader: nn.Conv2d, norm: nn.BatchNorm2d) -> None:
        self.layers, self.reader, self.norm = layers, reader, norm
        self.taps = reader.weight[0, 0].numel()
        self.kept = list(range(reader.in_channels))
        self._inputs: list[tuple[Tensor, Tensor]] = []
        self._gradients: list[Tensor] = []

    def watch(self, _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
        kernel, padding, stride = self.reader.kernel_size, self.reader.padding, self.reader.stride
        patches = F.unfold(inputs[0].detach(), kernel, 1, padding, stride).transpose(1, 2).flatten(0, 1)  # type: ignore[arg-type]
        patches = patches[torch.randperm(len(patches))[:PLACES]]
        self._inputs.append((patches.mean(0), patches.T.cov()))
        output.register_hook(lambda grad: self._gradients.append(torch.einsum("bihw,bjhw->ij", grad, grad)))

    def prepare(self) -> None:
        means, covariances = (torch.stack(each).double() for each in zip(*self._inputs, strict=True))
        covariance = covariances.mean(0) + means.T.cov()
        self._mean, self._curvature = means.mean(0), torch.stack(self._gradients).double().mean(0)
        self._inverse = (covariance + DAMPING * covariance.diag().mean() * torch.eye(len(covariance))).inverse()
        self._weights = self.reader.weight.detach().flatten(1).double()
        self._propose()

    def _propose(self) -> None:
        """Work out the next block of channels to go, and the `harm` of that to the loss."""
        kept, weights, inverse, self.harm = list(self.kept), self._weights, self._inverse, 0.0
        for _ in range(BLOCK if len(kept) > BLOCK else 0):
            taps = torch.tensor(kept)[:, None] * self.taps + torch.arange(self.taps)
            pivots, own = inverse[taps[:, :, None], taps[:, None]].inverse(), weights.T[taps]
            harms = (pivots @ own * (own @ self._curvature)).sum((1, 2))
            least = int(harms.argmin())
            spread = pivots[least] @ inverse[taps[least]]
            weights, inverse = weights - own[least].T @ spread, inverse - inverse[:, taps[least]] @ spread
            self.harm += float(harms[least])
            del kept[least]
        self._next = kept, weights, inverse

    def accept(self) -> None:
        self.kept, self._weights, self._inverse = self._next
        self._propose()

    def refit(self) -> None:
        assert self.norm.running_mean is not None
        change = self._weights - self.reader.weight.flatten(1)
        self.norm.running_mean += change @ self._mean
        self.reader.weight.copy_(self._weights.view_as(self.reader.weight))

    def cut(self) -> None:
        for layer in self.layers:
            networks.resize(layer, {key: each[self.kept] for key, each in layer.state_dict().items() if each.ndim})
        networks.resize(self.reader, {"weight": self.reader.weight[:, self.kept]})


def _links(chain: nn.Module) -> Iterator[_Link]:
    layers = [layer for layer in chain.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
    dense = [(at, layer) for at, layer in enumerate(layers) if isinstance(layer, nn.Conv2d) and layer.groups == 1]
    for (start, _), (end, reader) in pairwise(dense):
        norm = layers[end + 1]
        assert isinstance(norm, nn.BatchNorm2d)
        yield _Link([*layers[start:end]], reader, norm)


def _places(network: nn.Module) -> dict[nn.Conv2d, float]:
    """How often each convolution is applied for one pixel of a picture."""
    places, picture = {}, torch.zeros(1, 3, 64, 64)

    def count(layer: nn.Conv2d, _: object, output: Tensor) -> None:
        places[layer] = output[0, 0].numel() / picture[0, 0].numel()

    hooks = [layer.register_forward_hook(count) for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    network.eval()(picture)
    for hook in hooks:
        hook.remove()
    return places


def _cost(places: dict[nn.Conv2d, float], links: list[_Link], narrower: _Link | None = None) -> float:
    """In multiplications for a pixel, with each link as wide as it is now, or one of them a block `narrower`."""
    outputs: dict[nn.Module, int] = {layer: layer.out_channels for layer in places}
    inputs = {layer: layer.weight.shape[1] for layer in places}
    for link in links:
        inputs[link.reader] = width = len(link.kept) - BLOCK * (link is narrower)
        outputs |= dict.fromkeys(link.layers, width)
    taps = {
        layer: layer.weight[0, 0].numel() * count * (UNPACKED if count < 4 else 1) for layer, count in inputs.items()
    }
    return sum(share * outputs[layer] * (taps[layer] + PER_OUTPUT) for layer, share in places.items())


def cost_of(network: nn.Module) -> float:
    """In multiplications for a pixel, of a network that takes pictures of any size."""
    return _cost(_places(network), [])


def prune(network: nn.Module, recipe: Recipe, cost: float) -> None:
    """Narrow the network in place, to this `cost_of` it."""
    torch.manual_seed(0)
    places = _places(network)
    links = [link for chain in recipe.chains(network) for link in _links(chain)]
    hooks = [link.reader.register_forward_hook(link.watch) for link in links]
    for batch in map(recipe.batch, range(BATCHES)):
        pictures = recipe.normalise(batch["picture"]).requires_grad_()
        torch.autograd.grad(recipe.assess(network(pictures), batch)["loss"], pictures)
    for hook in hooks:
        hook.remove()
    with torch.no_grad():
        for link in links:
            link.prepare()
        while (now := _cost(places, links)) > cost and (wide := [link for link in links if len(link.kept) > BLOCK]):
            min(wide, key=lambda link: link.harm / (now - _cost(places, links, link))).accept()
        for step in (_Link.refit, _Link.cut):
            for link in links:
                step(link)
