"""Read the stored pages again, with today's wrappers and extraction.

examples:
  molva reextract --wait
  molva reextract 'https://shop.example/reviews/*'
"""

from argparse import ArgumentParser, Namespace

from ops.options import add_url


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("pattern", nargs="?", default="*", help="only the URLs that fit it; * is any text")
    parser.add_argument("--wait", action="store_true", help="return once every stage has settled")
    add_url(parser)


def run(args: Namespace) -> None:
    from ops.client import Client

    client = Client(args.url)
    client.request("POST", "/v1/reextract", {"url": args.pattern})
    if args.wait:
        client.settle()
