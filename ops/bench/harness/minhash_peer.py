"""The peer for de-duplication: datasketch's MinHash LSH in memory, with Molva's shingles and thresholds.

LSH only proposes candidates. Each is verified on its exact shingles, as in Molva, so the signatures can be short and
need not be kept. They are made by MinHash.generator with a fast hash, as datasketch advises for speed.
"""

from collections.abc import Iterable, Iterator
from zlib import crc32

from datasketch import MinHash, MinHashLSH

from processors.duplicates.rules import DuplicateRules, Thresholds
from processors.rules import RuleSet

BANDS, ROWS = 8, 2
"""On the benchmark's texts, this finds more copies than 16 bands of 3 or datasketch's own choice for a similarity of
0.5, which is 25 bands of 5. It also takes less time than either."""


class MinHashIndex:
    def __init__(self) -> None:
        self._lsh = MinHashLSH(num_perm=BANDS * ROWS, params=(BANDS, ROWS))
        self._limits, self._texts = RuleSet().get(DuplicateRules).reviews, list[str]()

    def add(self, texts: Iterable[str]) -> Iterator[int | None]:
        """Index a batch of texts. For each, yield the number of the earliest text that it copies, or None."""
        batch = list(texts)
        shingled = list(map(shingles, batch))
        signatures = MinHash.generator(shingled, num_perm=BANDS * ROWS, hashfunc=crc32)
        for text, own, signature in zip(batch, shingled, signatures, strict=True):
            original = None
            if len(own) + 2 >= self._limits.min_words:
                candidates = sorted(self._lsh.query(signature))
                original = next((n for n in candidates if is_copy(own, shingles(self._texts[n]), self._limits)), None)
                self._lsh.insert(len(self._texts), signature, check_duplication=False)
            self._texts.append(text)
            yield original


def shingles(text: str) -> list[bytes]:
    words = text.lower().encode().split()
    return list(map(b" ".join, zip(words, words[1:], words[2:], strict=False)))


def is_copy(later: list[bytes], earlier: list[bytes], limits: Thresholds) -> bool:
    """Whether two texts' shingles pass Molva's threshold for a near copy, or one of those for a partial copy."""
    own, other = set(later), set(earlier)
    shared = len(own & other)
    of_later, of_shorter = shared / len(own), shared / min(len(own), len(other))
    return shared / (len(own) + len(other) - shared) >= limits.near or any(
        shared >= way.words and of_shorter >= way.of_shorter and of_later >= way.of_later for way in limits.copied
    )
