"""Turn the commands of a routine, as each run typed them, into one script."""
