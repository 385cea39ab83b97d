"""Dollars and tokens as people read them, the same in pages, reports and the terminal."""


def money(dollars: float | None) -> str:
    if dollars is None:
        return "no price"
    return "<$0.01" if 0 < dollars < 0.005 else f"${dollars:,.2f}"


def money_range(low: float, high: float) -> str:
    """Write a saving's two figures, or one if they read the same. A loss has a minus sign."""
    ends = (f"−{money(-end)}" if end <= -0.005 else money(max(end, 0)) for end in (low, high))
    return " to ".join(dict.fromkeys(ends))


def rate(dollars: float) -> str:
    """Write a price in cents, or with the further digits that it has."""
    return money(dollars) if dollars == round(dollars, 2) else f"${dollars:,}"


def tokens(count: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:,.{1 if count < 100 * size else 0}f}{suffix}"
    return f"{count:.0f}"


def share(part: float) -> str:
    """Write a share of spend, to a tenth of a percent, which is real money."""
    return f"{part:.1%}"


def amount(dollars: float | None, count: int) -> str:
    """Write dollars, or tokens where there is no price or they were free."""
    return f"{tokens(count)} tokens" if dollars is None or (count and not dollars) else money(dollars)


def assumed(is_assumed: bool) -> str:
    """Give what follows an amount that rests on an assumed price."""
    return " at an assumed price" if is_assumed else ""
