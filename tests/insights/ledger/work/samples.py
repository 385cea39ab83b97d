"""Runs that make branches and pull requests."""

from insights.ledger.work import work_of
from tests.builder import RunBuilder

URL = "https://github.com/acme/shop/pull/"


def run(branch="main", **fields):
    return RunBuilder(branch=branch, **fields).prompt("Fix the cart")


def begin(builder, branch):
    return builder.bash(f"git switch -c {branch}", f"Switched to a new branch '{branch}'")


def create(builder, number, options=""):
    return builder.bash(f"gh pr create --title 'Fix' {options}", f"{URL}{number}\n")


def told(builder, name):
    """One part of each call's work."""
    return [getattr(work, name) for work in work_of(builder.timeline())]


def numbers(builder):
    """The number of each call's pull request, or 0."""
    return [int(key.rpartition("#")[2] or 0) for key in told(builder, "pull_request")]
