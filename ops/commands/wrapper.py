"""Learn, add, list and remove wrappers, which read sites that have no review markup.

examples:
  molva wrapper learn page.html examples.ndjson --out shop.toml
  molva wrapper add shop.toml
  molva wrapper list
  molva wrapper remove shop
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ops.options import add_url


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    learn = actions.add_parser("learn", help="write a wrapper from a saved page and a few of its reviews")
    learn.add_argument("page")
    learn.add_argument("examples", help="NDJSON or CSV of reviews on the page: text, author, rating, published_at")
    learn.add_argument("--out", required=True, metavar="FILE")
    learn.add_argument("--match", metavar="PATTERN", help="the URLs that it is for (default: all of the page's host)")
    add = actions.add_parser("add", help="put wrappers to work, each under its file's name")
    add.add_argument("files", nargs="+", metavar="FILE")
    remove = actions.add_parser("remove", help="remove a wrapper, and the reviews that it found")
    remove.add_argument("name")
    for action in (add, remove, actions.add_parser("list", help="print the wrappers at work")):
        add_url(action)


def run(args: Namespace) -> int:
    from ops.client import Client, quote
    from ops.files.reader import parse_file
    from ops.files.writer import write_rows
    from processors.extraction.wrappers.model import parse_wrapper

    if args.action == "learn":
        return _learn(args)
    client = Client(args.url)
    if args.action == "list":
        write_rows(client.get("/v1/wrappers")["items"])
        return 0
    if args.action == "remove":
        client.request("DELETE", f"/v1/wrappers/{quote(args.name)}")
    else:
        for name, values in [(Path(file).stem, parse_file(file, parse_wrapper)) for file in args.files]:
            client.request("PUT", f"/v1/wrappers/{quote(name)}", values)
    client.settle()
    return 0


def _learn(args: Namespace) -> int:
    import msgspec
    import tomli_w

    from ops.files.formats.pages import read_named_pages
    from ops.files.reader import Rejections, read_rows
    from processors.extraction.dom import parse
    from processors.extraction.encoding import decode
    from processors.extraction.page import extract
    from processors.extraction.wrappers.learning import learn
    from processors.extraction.wrappers.model import parse_wrapper
    from processors.extraction.wrappers.selectors import select_html
    from processors.urls import authority_of
    from topics.errors import MolvaError
    from topics.pages import read_page
    from topics.validation.page_ids import normalize_url

    rejections = Rejections()
    page = next((read_page(event) for _, event in read_named_pages(args.page, rejections)), None)
    if page is None:
        raise MolvaError(f"{args.page} holds no page.")
    examples = [row for _, row in read_rows(args.examples, "reviews", rejections, Namespace(make_ids=True))]
    root = parse(decode(page.body_base64 or b"", page.content_type))
    claimed = select_html(root, "//link[@rel='canonical']/@href | //meta[@property='og:url']/@content")
    url = next(filter(None, map(normalize_url, claimed)), page.url)
    wrapper = learn(root, examples, args.match or f"{url.partition(':')[0]}://{authority_of(url)}/*")
    text = tomli_w.dumps(msgspec.to_builtins(wrapper))
    parse_wrapper(text.encode())
    Path(args.out).write_text(text, "utf-8")
    given = {name for example in examples for name in example} & {"author", "rating", "published_at", "title"}
    for name in sorted(given - set(wrapper.fields)):
        print(f"{name}: the examples' values were not found on the page", file=sys.stderr)
    content = extract(page, wrapper)
    print(f"{args.out} finds {content.wrapped} reviews on the page, for {wrapper.url}", file=sys.stderr)
    if not any(review.object for review in content.reviews):
        print(
            "warning: these reviews name no company or product, so they will count in no rating. Give the examples "
            f"an `object` with its name as the page shows it, or add `name` under [object] in {args.out}.",
            file=sys.stderr,
        )
    return rejections.status
