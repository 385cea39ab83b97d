"""Turn the commands of a routine, as each run typed them, into one script.

The passes are laid side by side: what stayed the same is fixed, and what varied is a parameter. The script is
then filled in with each pass's values and compared with that pass, word for word and folder for folder.

Each argument reaches its command as one word, whatever it holds. What every pass gave goes by position, with
one list last. What only some gave is an option, as is a second list, whose option is repeated. `--` goes
before a value by position that begins with a dash. `--dry-run` prints patterns and variables unexpanded, as
they may be secret.
"""
