"""What the training loop and the export need to know about one network."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import ClassVar, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from platewise.errors import UsageError
from platewise.training.data import Data

Sample: TypeAlias = dict[str, NDArray[np.generic]]
Batch: TypeAlias = dict[str, Tensor]
"""Samples, stacked. `picture` holds the uint8 BGR input, and the other keys hold targets."""


class Recipe(ABC):
    name: ClassVar[str]
    batch_size: ClassVar[int]
    outputs: ClassVar[tuple[str, ...]]
    """The names of the network's outputs in the exported model."""
    any_size: ClassVar[bool] = False
    """Whether the exported model takes pictures of any size."""

    def __init__(self, data: Data) -> None:
        self.data = data

    @classmethod
    @abstractmethod
    def network(cls) -> nn.Module:
        """The network with random weights."""

    @staticmethod
    @abstractmethod
    def normalise(pictures: Tensor) -> Tensor: ...

    @staticmethod
    def settled(network: nn.Module) -> list[nn.Module]:
        """Pretrained layers that stay fixed: slow to train, with little to gain."""
        return []

    @staticmethod
    def chains(network: nn.Module) -> list[nn.Module]:
        """Parts whose layers follow one another with no branch, so that pruning can narrow them inside."""
        return []

    @abstractmethod
    def samples(self, random: Random) -> Iterator[Sample]:
        """Augmented samples without end, which depend on nothing but `random`."""

    @abstractmethod
    def assess(self, outputs: tuple[Tensor, ...], batch: Batch) -> dict[str, Tensor]:
        """`loss`, which training lowers, and other figures worth printing."""

    def imitation(self, outputs: tuple[Tensor, ...], taught: tuple[Tensor, ...], batch: Batch) -> Tensor:
        """The further loss for straying from a teacher's outputs."""
        raise UsageError("only a reader or a detector takes a --teacher")

    @staticmethod
    @abstractmethod
    def agreement(expected: tuple[Tensor, ...], found: tuple[Tensor, ...]) -> Tensor:
        """For each decision in a batch, whether two versions of the network make it alike."""

    def batch(self, seed: int) -> Batch:
        samples = list(islice(self.samples(Random(seed)), self.batch_size))
        return {key: torch.from_numpy(np.stack([sample[key] for sample in samples])) for key in samples[0]}
