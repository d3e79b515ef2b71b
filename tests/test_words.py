import pytest

from rallysdk.words import clock, counted, day, duration, number, percent


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (number(0, "m"), "0 m"),
        (number(1234.56, "m", 1), "1,234.6 m"),
        (counted(1, "rally", "rallies"), "1 rally"),
        (counted(2, "rally", "rallies"), "2 rallies"),
        (counted(0, "shot"), "0 shots"),
        (percent(0.999), "99%"),
        (percent(0.001), "1%"),
        (percent(1 / 8), "13%"),
        (percent(29 / 200), "15%"),
        (day("2026-03-01"), "1 Mar 2026"),
        (day("spring"), "spring"),
        (percent(1), "100%"),
        (clock(59.9), "0:59"),
        (clock(3725), "1:02:05"),
        (duration(2.84), "2.8 s"),
        (duration(59.7), "1 min"),
        (duration(125), "2 min 5 s"),
        (duration(9185), "2 h 33 min"),
    ],
)
def test_wording(text, expected):
    assert text.replace("\N{NO-BREAK SPACE}", " ") == expected


def test_null_is_unknown():
    assert {number(None, "m"), counted(None, "shot"), percent(None), duration(None)} == {"unknown"}
