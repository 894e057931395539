"""A linear model over hashed features, and its packed form."""

import math
import struct
import zlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from processors.classifier.features import SLOTS, total
from processors.text.arrays import Array

_HEADER = struct.Struct("<ff")
_STEP = 0.09375


class Reading(NamedTuple):
    """A text as a model takes it."""

    slots: Array
    gain: float  # how much the learnt weights count
    known: float  # the log-odds that come from elsewhere than the model


class Model(NamedTuple):
    """The log-odds that a text is in the class: bias + scale × the sum of its weights / √(its number of features)."""

    weights: NDArray[np.int8]
    scale: float
    bias: float

    def log_odds(self, text: Reading) -> float:
        slots, gain, known = text
        return self.bias + known + gain * self.scale * total(slots, self.weights) / math.sqrt(len(slots) or 1)

    def pack(self) -> bytes:
        return _HEADER.pack(self.scale, self.bias) + zlib.compress(self.weights.tobytes(), 9)


def quantize(weights: NDArray[np.float64], bias: float) -> Model:
    """Quantise to 8 bits. A long text sums many small weights, so a fine step matters more than clipping a few."""
    return Model(np.round(weights / _STEP).clip(-127, 127).astype(np.int8), _STEP, bias)


def unpack_model(data: bytes) -> Model:
    try:
        weights = zlib.decompressobj().decompress(data[_HEADER.size :], SLOTS + 1)
    except zlib.error:
        weights = b""
    if len(weights) != SLOTS:
        raise ValueError("not a model that `molva train` wrote")
    return Model(np.frombuffer(weights, np.int8).copy(), *_HEADER.unpack_from(data))


@cache
def built_in(package: str) -> Model:
    return unpack_model((files(package) / "weights.bin").read_bytes())
