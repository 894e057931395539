"""Read the title, main text, links and reviews of saved pages, with no broker.

examples:
  molva extract page.html
  molva extract mirror/ crawl.warc.gz --wrapper shop.toml --format csv
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from ops.files.options import add_format


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("pages", nargs="+", metavar="PAGE", help="an HTML or JSON file, a WARC file, or a folder")
    parser.add_argument("--wrapper", metavar="FILE", help="also read every page with this wrapper, whatever its URL")
    parser.add_argument("--base", metavar="URL", help="the pages' address, against which links are resolved")
    add_format(parser)


def run(args: Namespace) -> int:
    import msgspec

    from ops.files.formats.pages import read_named_pages
    from ops.files.reader import Rejections, parse_file
    from ops.files.writer import write_rows
    from processors.extraction.page import extract
    from processors.extraction.wrappers.model import parse_wrapper, read_wrapper
    from topics.errors import MolvaError, Refused
    from topics.pages import read_page
    from topics.validation.page_ids import normalize_url

    if args.base and not normalize_url(args.base):
        raise MolvaError(f"--base {args.base} is not an http or https address.")
    wrapper = read_wrapper(parse_file(args.wrapper, parse_wrapper)) if args.wrapper else None
    rejections = Rejections()

    def rows() -> Iterator[dict[str, Any]]:
        for file, event in (named for path in args.pages for named in read_named_pages(path, rejections)):
            try:
                if page := read_page(event | {"url": args.base or event["url"]}):
                    content = extract(page, wrapper)
                    yield {
                        "file": file.encode(errors="replace").decode(),
                        "url": page.url,
                        **{name: getattr(content.text, name) for name in ("title", "lang", "text")},
                        "links": [msgspec.structs.asdict(link) for link in content.links],
                        "reviews": [_shown(review, _REVIEW_FIELDS) for review in content.reviews],
                        "objects": [_shown(found, ()) for found in content.objects],
                    }
            except Refused as refusal:
                rejections.add(file, 1, f"{refusal.reason}: {refusal.detail}")

    write_rows(rows(), args.format)
    return rejections.status


_REVIEW_FIELDS = ("id", "author", "rating", "best", "title", "text", "published_at", "object")


def _shown(record: Any, always: tuple[str, ...]) -> dict[str, Any]:
    import msgspec

    fields = {name: getattr(record, name) for name in always} | msgspec.to_builtins(record)
    return {name: value for name, value in fields.items() if name != "_"}
