"""Runs with results of known commands and files, for the tests of the spend's command, route and page."""

from tests.builder import RunBuilder


def working(*, searches=2, **fields):
    """`rg` is its dearest command, then `cat`, which reads two files at once, and then `cargo test`."""
    run = RunBuilder(**fields).prompt("Find the rounding error in the cart")
    for number in range(searches):
        run.bash(f"rg total{number} src", f"src/cart.rs:{number}: total\n" * 2000)
    run.bash("cat src/cart.rs src/tax.rs", "fn total() {}\n" * 1500)
    run.read("/home/dev/shop/README.md", "How to run the shop.\n" * 500)
    run.tool("mcp__tracker__get_ticket", {"id": 7}, "The total is a cent short. " * 100)
    return run.bash("cargo test", "test total ... ok\n" * 100).reply("It rounds twice.")


def unpriced(builder):
    for call in builder.run.calls:
        call.model = "home-made-7b"
    return builder


def without_usage(builder):
    for call in builder.run.calls:
        call.tokens = None
    return builder
