"""The arguments and options that several commands take."""

from pathlib import Path

import click

from insights.text.days import TIME_FORMATS

DAY = click.DateTime(["%Y-%m-%d", *TIME_FORMATS])
# A file that cannot be read is accounted for with the rest, and does not stop the command.
TRACES = click.Path(exists=True, readable=False, path_type=Path)

PATHS = click.argument("paths", nargs=-1, required=True, type=TRACES)
JSON = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON, and nothing else.")
SINCE = click.option("--since", type=DAY, metavar="YYYY-MM-DD", help="The first day to cover.")
PROJECT = click.option("--project", help="Cover only this project.")
