"""Finding the copies among texts: Molva on RocksDB, against datasketch's MinHash.bulk and MinHashLSH in memory.

Both read the same file. One text in ten is an earlier one with an edit. The peer has a fast hash, bands for a
similarity of 0.5, and verifies its candidates by their signatures.
"""

import random
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ops.bench import Options
from ops.bench.harness.measure import Cost, agree, isolated, measure
from ops.bench.harness.text import texts

SIZE, QUICK_SIZE = 1_000_000, 2000


def run(options: Options) -> dict[str, Any]:
    path = options.scratch / "texts"
    planted = _write_own(options.files, path) if options.files else _generate(options, path)
    cost, found = isolated(_molva, path, options.scratch / "store")
    figures = cost.figures("molva") | _accuracy("molva", found, planted)
    if planted:
        agree(figures["molva_recall"] >= 0.95 and figures["molva_precision"] >= 0.99, f"the copies ({figures})")
    if options.peer:
        peer, found = isolated(_datasketch, path)
        figures |= peer.figures("peer") | _accuracy("peer", found, planted)
        figures |= {"speedup_cpu": peer.cpu / cost.cpu, "speedup_wall": peer.wall / cost.wall}
    return figures


def _molva(path: Path, folder: Path) -> tuple[Cost, set[int]]:
    from ops.batch.deduplication import find_duplicates
    from processors.rules import RuleSet
    from topics.reviews import Review

    def reviews() -> Iterator[Review]:
        return (Review(id=f"{n:08}", text=text) for n, text in enumerate(_lines(path)))

    find_duplicates(list(islice(reviews(), 50)), RuleSet(), folder.with_name("warm"))  # loads the kernels
    with measure() as cost:
        found = set(map(int, find_duplicates(reviews(), RuleSet(), folder)))
    return cost, found


def _datasketch(path: Path) -> tuple[Cost, set[int]]:
    from ops.bench.harness.minhash_peer import MinHashIndex

    index, lines = MinHashIndex(), _lines(path)
    with measure() as cost:
        batches = iter(lambda: list(islice(lines, 5000)), [])
        found = {n for n, is_copy in enumerate(chain.from_iterable(map(index.add, batches))) if is_copy}
    return cost, found


def _generate(options: Options, path: Path) -> set[int]:
    rng, planted, recent = random.Random(options.seed), set[int](), deque[list[str]](maxlen=20_000)
    with path.open("w", encoding="utf-8") as file:
        for n, text in enumerate(texts(options.size, options.seed)):
            words = text.split()
            if recent and rng.random() < 0.1:
                words = _edit(rng.choice(recent), words, rng)
                planted.add(n)
            elif len(words) >= 30:
                recent.append(words)
            file.write(" ".join(words) + "\n")
    return planted


def _edit(words: list[str], other: list[str], rng: random.Random) -> list[str]:
    third, at = len(words) // 3, rng.randrange(len(words))
    changed, added = [*words[:at], other[0], *words[at + 1 :]], words + other[: len(words)]
    return rng.choice((words, changed, added, words[:third] + words[2 * third :], words[third:] + words[:third]))


def _write_own(files: list[str], path: Path) -> set[int]:
    from ops.files.reader import Rejections, read_rows

    rows = (row for name in files for _, row in read_rows(name, "reviews", Rejections()))
    with path.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(str(row.get("text") or "").split()) + "\n" for row in rows)
    return set()


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        yield from file


def _accuracy(side: str, found: set[int], planted: set[int]) -> dict[str, float]:
    right = len(found & planted)
    known = {f"{side}_recall": right / len(planted), f"{side}_precision": right / max(len(found), 1)} if planted else {}
    return {f"{side}_duplicates": len(found), **known}
