"""Print the JSON Schema of an event, or the AsyncAPI or OpenAPI document.

examples:
  molva schema reviews > review.schema.json
  molva schema asyncapi --config production.toml
"""

from argparse import ArgumentParser, Namespace

from ops.options import KINDS


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=(*KINDS, "asyncapi", "openapi"))
    parser.add_argument("--config", metavar="FILE", help="the settings file, for the topics' prefix")


def run(args: Namespace) -> None:
    import json

    from ops.settings import load_settings
    from topics.settings import KafkaSettings
    from topics.validation.schemas import asyncapi, event_schema

    if args.name == "openapi":
        from sinks.api.http.openapi import openapi
        from sinks.api.server import all_routes

        document = openapi(all_routes())
    elif args.name == "asyncapi":
        document = asyncapi(load_settings(args).get(KafkaSettings))
    else:
        document = event_schema(args.name.removesuffix("s"))
    print(json.dumps(document, indent=2))
