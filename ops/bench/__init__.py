"""One module per benchmark, with SIZE, QUICK_SIZE and run(options), which returns its figures."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Options:
    size: int
    seed: int
    quick: bool
    scratch: Path
    files: list[str] = field(default_factory=list)  # the user's own input, in place of the generated one
    peer: bool = True
    partitions: int = 2  # per topic, where a benchmark runs the whole system
    opensearch: bool = False  # whether the fault benchmark serves from OpenSearch
