"""A linear model over hashed features, and its packed form."""

import struct
import zlib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from processors.sentiment.features import SLOTS

_HEADER = struct.Struct("<ff")
_STEP = 0.09375


class Model(NamedTuple):
    """The log-odds that a text is positive: bias + scale × the sum of its weights / √(its number of features)."""

    weights: NDArray[np.int8]
    scale: float
    bias: float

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
        raise ValueError("not a model that `molva train sentiment` wrote")
    return Model(np.frombuffer(weights, np.int8).copy(), *_HEADER.unpack_from(data))


@cache
def built_in() -> Model:
    return unpack_model((files("processors.sentiment") / "weights.bin").read_bytes())
