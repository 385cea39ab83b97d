import pytest

from ingest.trace.instructions import orders_in
from insights.detectors.shared.instructed import is_given

RUNNER = "Use `bundle exec rspec`, not `rspec`: `rspec` is not on the path."
SWAP = "Use `pnpm`, not `yarn`: `yarn` is not on the path."
HOOK = "Run `just tidy` before `git commit`, or the `pre-commit` hook rejects it."
FLAG = "Call `jest` without `--run`, as in `jest --ci`: `jest` does not take `--run` here."
WHOLE = "Do not read `yarn.lock` whole (20.0k tokens). Search it, and read only the lines that you need."
PRINTS = "`cargo tree` can print 9.0k tokens. Ask it for less, or send its output to a file and search that."
GENERAL = "Read a file before you edit it, and again if anything has changed it."


@pytest.mark.parametrize(
    ("rule", "instructions"),
    [
        *((rule, f"- {rule}") for rule in (RUNNER, SWAP, HOOK, FLAG, WHOLE, PRINTS, GENERAL)),
        (RUNNER, "Tests:\r\n```sh\r\nbundle exec rspec spec/\r\n```\r\n"),
        (SWAP, "We always use pnpm here."),
        (HOOK, "Run `just tidy`\nbefore committing."),
        (WHOLE, "Never read yarn.lock."),
    ],
)
def test_a_rule_is_given_in_its_own_words_or_in_others(rule, instructions):
    assert is_given(rule, orders_in(instructions))


@pytest.mark.parametrize(
    ("rule", "instructions"),
    [
        (RUNNER, ""),
        (RUNNER, "Run `rspec` for the tests."),
        (RUNNER, "Use `bundle exec rake` to build.\nThe `rspec` suite is slow."),
        (SWAP, "The lock file is written by `pnpm`."),
        (SWAP, "Never use pnpm; use yarn."),
        (HOOK, "- `just tidy` formats the code"),
        (FLAG, "Use `jest` for tests."),
        (WHOLE, "Always commit `yarn.lock`."),
        (WHOLE, "Do not edit `yarn.lock`."),
        (PRINTS, "Use `cargo tree` to see dependencies."),
        (GENERAL, "Never edit a generated file."),
    ],
)
def test_naming_the_same_thing_does_not_give_a_rule(rule, instructions):
    assert not is_given(rule, orders_in(instructions))
