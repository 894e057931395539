"""Store, try, activate and roll back rule sets, and start clustering runs.

examples:
  molva rules run --country TR                 # refresh one country's statistics
  molva rules run rules.toml --dry-run         # what would it merge and split?
  molva rules activate rules.toml --wait
  molva rules rollback
"""

from argparse import ArgumentParser, Namespace

from ops.options import add_url

_RULE_SET = "a file, or the name of a stored rule set"


def configure(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", dest="action", required=True)

    def action(name: str, summary: str) -> ArgumentParser:
        made = actions.add_parser(name, help=summary, description=summary)
        add_url(made)
        return made

    action("list", "List the stored rule sets.")
    action("show", "Print a rule set.").add_argument("rules", nargs="?", default="active", help="its name")
    action("check", "Check a file, with no service, and print its name.").add_argument("rules", help="TOML or JSON")
    action("add", "Store a file's rule set.").add_argument("rules", help="TOML or JSON")
    activate = action("activate", "Make a rule set the active one, as it is.")
    activate.add_argument("rules", help=_RULE_SET)
    for changing in (activate, action("rollback", "Go back to the rule set that was active before.")):
        changing.add_argument("--wait", action="store_true", help="return once every stage has applied it")
    start = action("run", "Fit fresh statistics and activate the result; wait, and print the run.")
    start.add_argument("rules", nargs="?", help=f"{_RULE_SET} (default: the active one)")
    start.add_argument("--country", help="only this country's companies")
    start.add_argument("--region", help="only this region of the country")
    start.add_argument("--dry-run", action="store_true", help="show the merges and splits, and activate nothing")
    action("runs", "List the latest clustering runs.")


def run(args: Namespace) -> int:
    from ops.rule_sets import carry_out

    return carry_out(args)
