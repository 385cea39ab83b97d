"""Changes to agents' settings, made in this process."""

from insights.live.install.changes import Changes
from insights.live.install.program import Program

PROGRAM = Program("/opt/bin/wheelspin", "/data", windows=False)


def apply(edit, *arguments):
    changes = Changes()
    edit(changes, *arguments)
    assert changes.write()
    return changes
