"""Made-up histories of any size, from a seed."""

import random

from tests.logs import claude_code_log

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_WORDS = ["".join(random.Random(n).choices(_SYLLABLES, k=3)) for n in range(5000)]


def words(chance, count):
    return " ".join(chance.choices(_WORDS, k=count))


def work(builder, chance, steps, result_words=20):
    """Mostly healthy work. One run in twenty has a loop, and one in twenty an expired cache."""
    for step in range(steps):
        name, dice = chance.choice(_WORDS[:300]), chance.random()
        if step % 25 == 0:
            builder.prompt(f"Please {words(chance, 12)}")
        elif step % 400 == 399:
            builder.compact()
        elif dice < 0.35:
            builder.read(f"src/{name}.py", words(chance, result_words))
        elif dice < 0.6:
            builder.edit(f"src/{name}.py", words(chance, 6), words(chance, 6))
        elif dice < 0.75:
            builder.bash(f"rg {name} src", words(chance, result_words))
        elif dice < 0.9:
            builder.bash(f"pytest tests/test_{name}.py", words(chance, result_words), exit_code=dice < 0.78)
        elif dice < 0.901:
            for _ in range(4):
                builder.bash(f"make {name[:2]}", "make: *** No rule to make target.  Stop.", exit_code=2)
        elif dice < 0.902:
            builder.cached, builder.fresh = 0, builder.cached + 30_000
            builder.wait(900).reply(words(chance, 20))
        else:
            builder.reply(words(chance, 20))
    return builder


def write(path, builders):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(map(claude_code_log, builders))
    return path
