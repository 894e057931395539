"""The demo's sample. Every company, person, site and review in it is made up."""

from pathlib import Path

from ops.client import Client
from ops.files.reader import Rejections, read_rows
from ops.publishing import publish_rows

FOLDER = Path(__file__).parent

REQUESTS = {
    "Search the reviews": "/v1/search?q=sourdough",
    "...in any word form": "/v1/search?q=пельменями",
    "A typo forgiven": "/v1/search?type=object&q=lantren",
    "A rating that survived a rename, and a mob's votes that wait outside it": "/v1/objects/maps:105",
    "That mob": "/v1/incidents",
    "Three feeds' records as one company, with its rating": "/v1/objects/maps:101",
    "A stolen review, and whose it is": "/v1/reviews/copycat:1",
    "Who links to a site": "/v1/backlinks?site=lantern-bakery.example",
    "What an SRE sees": "/metrics",
}


SEEDS = {
    "trusted": ["city-eats.example", "spoke-weekly.example"],
    "topics/food": ["city-eats.example", "crumb-diary.example"],
    "topics/cycling": ["spoke-weekly.example"],
}


def load_sample(client: Client) -> None:
    rejections = Rejections()
    for kinds in ("objects", "reviews", "pages"):
        path = str(FOLDER / f"{kinds}.ndjson")
        publish_rows(client, kinds, read_rows(path, kinds, rejections), path, rejections)
    for name, sites in SEEDS.items():
        client.request("PUT", f"/v1/seeds/{name}", {"sites": sites})
    client.settle()
    client.request("POST", "/v1/ranks", b"")
    print(f"\nA made-up sample is loaded. Open the console at {client.url}/ or, from another terminal, try:\n")
    for purpose, path in REQUESTS.items():
        address, _, query = path.partition("?")
        arguments = (
            f"'{client.url}{path}'" if path.isascii() else f"-G {client.url}{address} --data-urlencode '{query}'"
        )
        print(f"  # {purpose}\n  curl {arguments}")
    print("\nCtrl-C stops everything.", flush=True)
