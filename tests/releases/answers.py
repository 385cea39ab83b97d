"""What a server says of the things that people set. A release's `answers.json` has what that one said."""

_KEYS = ("project", "person", "model", "branch")


def answers(get):
    """`get("prices/")` gives that route's JSON."""
    knowledge = get("guard/knowledge/")["projects"]
    return {
        "prices": {each["model"]: [each["input"], each["output"]] for each in get("prices/")["results"]},
        "budgets": {each["project"] or "": each["budget_usd"] for each in get("budgets/")["results"]},
        "tuning": [[each["thresholds"], each["ignore"]] for each in knowledge if each["ignore"]],
        **{
            f"spend by {key}": {
                row["key"] or "": round(row["usd"], 4) for row in get(f"spend/?by={key}")["rows"]
            }
            for key in _KEYS
        },
    }
