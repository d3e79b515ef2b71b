"""Numbers and codes as a coach reads them. None comes out as `unknown`."""

import datetime

from rallysdk.units import Units, speed_unit

UNKNOWN = "unknown"


def number(value: float | None, unit: str = "", decimals: int = 0) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:,.{decimals}f}" + (f"\N{NO-BREAK SPACE}{unit}" if unit else "")


def speed(kmh: float | None, units: Units) -> str:
    unit, per_kmh = speed_unit(units)
    return number(kmh and kmh * per_kmh, unit)


def counted(count: int | None, singular: str, plural: str | None = None) -> str:
    return number(count, singular if count == 1 else plural or f"{singular}s")


def percent(share: float | None) -> str:
    """A half goes up, as in the charts. Only all is 100%, and only none is 0%."""
    if share is None:
        return UNKNOWN
    whole = int(round(100 * share, 9) + 0.5)
    return f"{min(max(whole, 1), 99) if 0 < share < 1 else whole}%"


def day(iso_date: str) -> str:
    try:
        date = datetime.date.fromisoformat(iso_date)
    except ValueError:  # match.json was edited
        return iso_date
    return f"{date.day} {date:%b %Y}"


def joined(*parts: object, by: str = " ") -> str:
    """Those that are not empty, so that a part can be `condition and text`."""
    return by.join(str(part) for part in parts if part)


def clock(time_s: float) -> str:
    """A moment as a video player shows it."""
    minutes, seconds = divmod(int(max(time_s, 0)), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def duration(span_s: float | None) -> str:
    """A length of time in its two largest units."""
    if span_s is None:
        return UNKNOWN
    if span_s < 9.95:
        return number(span_s, "s", 1)
    minutes, seconds = divmod(round(span_s), 60)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "min")] if hours else [(minutes, "min"), (seconds, "s")]
    return " ".join(number(amount, unit) for amount, unit in parts if amount)
