"""Pages per CPU-second, against trafilatura for the text plus extruct for the markup.

extruct reads only JSON-LD and microdata, its two fast syntaxes, and the peers collect no links. Molva skips nothing.
`peer` is trafilatura with its defaults. `fast_peer` is trafilatura with `fast=True`, which skips its backup extractors,
readability and jusText.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ops.bench import Options
from ops.bench.extract.pages import Sample, samples
from ops.bench.harness.measure import Cost, agree, isolated, measure, require
from ops.files.formats.pages import is_page_source, is_warc, read_saved
from topics.errors import MolvaError, Refused

SIZE, QUICK_SIZE = 600, 12

_URL = "https://bench.invalid/page"

Extracted = tuple[str, list[str]]
"""A page's main text, and the texts of its reviews."""


def run(options: Options) -> dict[str, float]:
    if options.peer:
        require("trafilatura", "extruct")
    pages = _saved(options.files) if options.files else list(samples(options.size, options.seed))
    bodies = [page.body for page in pages]
    figures: dict[str, float] = {"pages": len(pages), "mean_page_kb": sum(map(len, bodies)) / len(pages) / 1000}
    for side in ("molva", "peer", "fast_peer") if options.peer else ("molva",):
        cost, results = isolated(_measure, side, bodies)
        figures |= cost.figures(side) | {f"{side}_pages_per_cpu_s": len(pages) / cost.cpu}
        figures[f"{side}_reviews"] = sum(len(reviews) for _, reviews in results)
        if not options.files:
            whole = (page.text in " ".join(text.split()) for page, (text, _) in zip(pages, results, strict=True))
            figures[f"{side}_whole_articles"] = sum(whole)
        if side == "molva" and not options.files:
            for page, (text, reviews) in zip(pages, results, strict=True):
                agree(page.text in " ".join(text.split()) and len(text) < len(page.text) + 50, "a main text differs")
                agree(tuple(reviews) == page.reviews, "a page's reviews differ")
    if options.peer:
        figures["ratio"] = figures["molva_pages_per_cpu_s"] / figures["peer_pages_per_cpu_s"]
        figures["fast_ratio"] = figures["molva_pages_per_cpu_s"] / figures["fast_peer_pages_per_cpu_s"]
    return figures


def _saved(paths: list[str]) -> list[Sample]:
    files = [
        str(file) for path in map(Path, paths) for file in (sorted(path.rglob("*.*")) if path.is_dir() else [path])
    ]
    if pages := [Sample(read_saved(file)) for file in files if is_page_source(file) and not is_warc(file)]:
        return pages
    raise MolvaError("The files hold no saved HTML page.")


def _measure(side: str, bodies: list[bytes]) -> tuple[Cost, list[Extracted]]:
    read = _molva() if side == "molva" else _peer(fast=side == "fast_peer")
    read(next(samples(1, 0)).body)  # each side loads its word lists on first use
    with measure() as cost:
        results = list(map(read, bodies))
    return cost, results


def _molva() -> Callable[[bytes], Extracted]:
    from processors.extraction.page import extract
    from topics.pages import Page

    def read(body: bytes) -> Extracted:
        with suppress(Refused):
            content = extract(Page(url=_URL, body_base64=body))
            return content.text.text or "", [review.text or "" for review in content.reviews]
        return "", []

    return read


def _peer(*, fast: bool) -> Callable[[bytes], Extracted]:
    import extruct
    import trafilatura

    def reviews(value: object) -> list[str]:
        if isinstance(value, dict):
            own = [str(value.get("reviewBody", ""))] if value.get("@type") == "Review" else []
            return own + reviews(list(value.values()))
        return [text for inner in value for text in reviews(inner)] if isinstance(value, list) else []

    def read(body: bytes) -> Extracted:
        markup = {}
        with suppress(ValueError):
            markup = extruct.extract(body, _URL, syntaxes=["json-ld", "microdata"], uniform=True, errors="ignore")
        return trafilatura.extract(body, fast=fast, include_comments=False) or "", reviews(markup)

    return read
