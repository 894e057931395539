"""Finding the copies among texts: Molva on RocksDB, against datasketch's MinHashLSH in memory.

Both read the same file, and use the same shingles and thresholds. One text in ten is a copy of an earlier one, with one
of the kinds of edit in EDITS. A found copy is right if it is traced to that text, or to another copy of it.
"""

import random
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ops.bench import Options
from ops.bench.harness.measure import Cost, agree, isolated, measure
from ops.bench.harness.text import texts

SIZE, QUICK_SIZE = 1_000_000, 2000

Words = list[str]
Found = dict[int, int]
"""For the line of each text that a side takes for a copy, the line of its original."""


class Copy(NamedTuple):
    original: int
    edit: str


def _replace(words: Words, other: Words, rng: random.Random, share: float = 0) -> Words:
    """Replace a share of the words, and at least one, at random places."""
    edited = list(words)
    for at in rng.sample(range(len(words)), max(1, round(share * len(words)))):
        edited[at] = rng.choice(other)
    return edited


CONTIGUOUS: dict[str, Callable[[Words, Words, random.Random], Words]] = {
    "exact": lambda words, other, rng: words,
    "one_word": _replace,
    "appended": lambda words, other, rng: words + other[: len(words)],
    "cut": lambda words, other, rng: words[: len(words) // 3] + words[len(words) // 3 * 2 :],
    "rotated": lambda words, other, rng: words[len(words) // 3 :] + words[: len(words) // 3],
}
EDITS = CONTIGUOUS | {f"scattered_{percent}": partial(_replace, share=percent / 100) for percent in (5, 10, 20)}
"""Each makes a copy from the original's words and those of an unrelated text."""


def run(options: Options) -> dict[str, Any]:
    path = options.scratch / "texts"
    planted = _write_own(options.files, path) if options.files else _generate(options, path)
    cost, found = isolated(_molva, path, options.scratch / "store")
    figures = cost.figures("molva") | accuracy("molva", found, planted)
    if planted:
        # Scattered edits are reported and not checked: many such copies are below the thresholds.
        contiguous = [n in found for n, copy in planted.items() if copy.edit in CONTIGUOUS]
        agree(sum(contiguous) >= 0.95 * len(contiguous), f"copies with a contiguous edit are missed ({figures})")
        agree(figures.get("molva_precision", 1) >= 0.99, f"some texts are wrongly taken for copies ({figures})")
    if options.peer:
        peer, found = isolated(_datasketch, path)
        figures |= peer.figures("peer") | accuracy("peer", found, planted)
        figures |= {"speedup_cpu": peer.cpu / cost.cpu, "speedup_wall": peer.wall / cost.wall}
    return figures


def accuracy(side: str, found: Found, planted: dict[int, Copy]) -> dict[str, float]:
    """Recall and precision, overall and by kind of edit. A text that is no copy counts only in overall precision."""

    def root(n: int) -> int:
        return planted[n].original if n in planted else n

    figures: dict[str, float] = {f"{side}_duplicates": len(found)}
    right = {n for n, original in found.items() if n in planted and root(original) == root(n)}
    groups = {side: (set(planted), set(found))}
    for edit in EDITS:
        copies = {n for n, copy in planted.items() if copy.edit == edit}
        groups[f"{side}_{edit}"] = copies, copies & found.keys()
    for name, (copies, reported) in groups.items():
        if copies:
            figures[f"{name}_recall"] = len(right & copies) / len(copies)
        if copies and reported:
            figures[f"{name}_precision"] = len(right & reported) / len(reported)
    return figures


def _molva(path: Path, folder: Path) -> tuple[Cost, Found]:
    from ops.batch.deduplication import find_duplicates
    from processors.rules import RuleSet
    from topics.reviews import Review

    def reviews() -> Iterator[Review]:
        return (Review(id=f"{n:08}", text=text) for n, text in enumerate(_lines(path)))

    find_duplicates(list(islice(reviews(), 50)), RuleSet(), folder.with_name("warm"))  # loads the kernels
    with measure() as cost:
        verdicts = find_duplicates(reviews(), RuleSet(), folder)
    return cost, {int(n): int(verdict.original) for n, verdict in verdicts.items()}


def _datasketch(path: Path) -> tuple[Cost, Found]:
    from ops.bench.harness.minhash_peer import MinHashIndex

    index, lines = MinHashIndex(), _lines(path)
    with measure() as cost:
        batches = iter(lambda: list(islice(lines, 5000)), [])
        originals = chain.from_iterable(map(index.add, batches))
        found = {n: original for n, original in enumerate(originals) if original is not None}
    return cost, found


def _generate(options: Options, path: Path) -> dict[int, Copy]:
    rng, planted, recent = random.Random(options.seed), dict[int, Copy](), deque[tuple[int, Words]](maxlen=20_000)
    with path.open("w", encoding="utf-8") as file:
        for n, text in enumerate(texts(options.size, options.seed)):
            words = text.split()
            if recent and rng.random() < 0.1:
                (original, copied), edit = rng.choice(recent), rng.choice(list(EDITS))
                words, planted[n] = EDITS[edit](copied, words, rng), Copy(original, edit)
            elif len(words) >= 30:
                recent.append((n, words))
            file.write(" ".join(words) + "\n")
    return planted


def _write_own(files: list[str], path: Path) -> dict[int, Copy]:
    from ops.files.reader import Rejections, read_rows

    rows = (row for name in files for _, row in read_rows(name, "reviews", Rejections()))
    with path.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(str(row.get("text") or "").split()) + "\n" for row in rows)
    return {}


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        yield from file
