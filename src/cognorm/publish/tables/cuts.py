"""Cut-offs in words."""

from cognorm.model.cuts import Cut


def cut_name(cut: Cut) -> str:
    """Such as "5th percentile" or "z ≤ -1.5"."""
    if cut.percentile is None:
        return f"z ≤ {cut.z:g}"
    endings = {} if 10 < cut.percentile < 14 else {1.0: "st", 2.0: "nd", 3.0: "rd"}
    return f"{cut.percentile:g}{endings.get(cut.percentile % 10, 'th')} percentile"


def at_cut(cut: Cut) -> str:
    return f"at {cut_name(cut)}" if cut.percentile is None else f"at the {cut_name(cut)}"


def percent_flagged(cut: Cut) -> str:
    """The percentage of healthy people that it should flag, such as "7" or "2.5"."""
    if cut.percentile is not None:
        return f"{cut.percentile:g}"
    return f"{100 * cut.share:.0f}" if cut.share >= 0.01 else f"{100 * cut.share:.1g}"
