"""The `wheelspin` command."""


def main() -> None:
    from insights.site.cli import run

    run()
