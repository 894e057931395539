"""Fit a rule set to your own data.

examples:
  molva train match companies.csv pairs.csv --out rules.json
  molva train sentiment reviews.ndjson --out rules.json
"""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from processors.discovery import modules


def configure(parser: ArgumentParser) -> None:
    subjects = parser.add_subparsers(title="subjects", metavar="SUBJECT", required=True)
    for name, module in modules("ops.training").items():
        summary, _, examples = (module.__doc__ or "").partition("\n\n")
        subject = subjects.add_parser(
            name, help=summary, description=summary, epilog=examples, formatter_class=RawDescriptionHelpFormatter
        )
        module.configure(subject)
        subject.set_defaults(train=module.run)


def run(args: Namespace) -> int | None:
    status: int | None = args.train(args)
    return status
