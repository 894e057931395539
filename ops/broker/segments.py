"""Reading a broker's segment files, for cutting them as a power cut would."""

from pathlib import Path

_HEADER = 12  # a record batch starts with its offset in eight bytes, and then the length of the rest in four


def batch_offsets(segment: Path) -> list[int]:
    """The position in the file at which each record batch starts."""
    data, starts, at = segment.read_bytes(), [], 0
    while at + _HEADER <= len(data):
        starts.append(at)
        at += _HEADER + int.from_bytes(data[at + 8 : at + _HEADER])
    return starts
