"""One module for each command. They import Django only once they run, so that `--help` is quick."""
