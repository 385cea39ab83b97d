"""The `wheelspin` command."""

import os
import sys


def main() -> None:
    # An agent starts these two at every call, and click alone takes longer to load than they may run.
    wants_help = {"-h", "--help"} & set(sys.argv)
    if sys.argv[1:3] == ["guard", "hook"] and not wants_help:
        from insights.live.guard import hook

        hook.run(sys.argv[3:])
    elif sys.argv[1:2] == ["statusline"] and not wants_help:
        from insights.live.statusline import command

        command.run(sys.argv[2:])
    else:
        from insights.cli.group import run

        os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
        run()
