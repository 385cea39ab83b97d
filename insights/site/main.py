"""The `wheelspin` command."""

import os
import sys


def main() -> None:
    # An agent waits for its hook at every call, and click alone takes longer to load than the hook may run.
    if sys.argv[1:3] == ["guard", "hook"] and not {"-h", "--help"} & set(sys.argv):
        from insights.live.guard import hook

        hook.run(sys.argv[3:])
    else:
        from insights.cli.group import run

        os.environ["DJANGO_SETTINGS_MODULE"] = "insights.site.settings"
        run()
