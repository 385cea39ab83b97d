"""Why the bill changed from the period before: `causes` splits the difference, and `wording` says it."""
