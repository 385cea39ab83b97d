import pytest

from ingest.trace.instructions import orders_in
from insights.detectors.shared.instructed import is_given, misleading_in

RUNNER = "Use `bundle exec rspec`, not `rspec`: `rspec` is not on the path."
SWAP = "Use `pnpm`, not `yarn`: `yarn` is not on the path."
HOOK = "Run `just tidy` before `git commit`, or the `pre-commit` hook rejects it."
FLAG = "Call `jest` without `--run`, as in `jest --ci`: `jest` does not take `--run` here."
WHOLE = "Do not read `yarn.lock` whole: search first, then read only the lines that you need."
PRINTS = "Send the output of `cargo tree` to a temporary file (`> FILE 2>&1`), then `grep` that."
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


@pytest.mark.parametrize(
    ("instructions", "blamed"),
    [
        ("Install with `yarn add NAME`.", "yarn"),
        ("```sh\nyarn build\n```", "yarn"),
        ("First run `yarn`.", "yarn"),
        ("Commit scopes: `npm`, `yarn`, `deno`", ""),
        ("We support `yarn 4`.", ""),
        ('```toml\nyarn = "4"\n```', ""),
        ("Never use `yarn add`.", ""),
        ("Run `yarnlock check`.", ""),
    ],
)
def test_instructions_are_blamed_only_for_a_command_that_they_give_to_use(instructions, blamed):
    assert misleading_in(SWAP, orders_in(instructions)) == blamed
