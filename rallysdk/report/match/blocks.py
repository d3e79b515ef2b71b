"""The kinds of chart. A figure is the list of `Clip`s behind it, by index, so that a filter has only to count again."""

from dataclasses import dataclass, field

Ids = list[int]
Place = tuple[float, float]
ALL_SETS = ""
"""The key of the whole match, beside each set's number."""


@dataclass(frozen=True)
class Tally:
    ids: Ids
    of: Ids | None
    """What it is a share of; None for a plain count."""


@dataclass(frozen=True)
class Versus:
    """Bars back to back: each row has a label, and a tally or None for each team."""

    title: str
    rows: list[tuple[str, list[Tally | None]]]
    note: str = ""
    kind: str = "versus"


@dataclass(frozen=True)
class Reading:
    value: str
    note: str = ""
    ids: Ids = field(default_factory=list)


@dataclass(frozen=True)
class Tile:
    label: str
    by_set: dict[str, Reading]
    player: str | None = None
    team: str | None = None


@dataclass(frozen=True)
class Tiles:
    tiles: list[Tile]
    note: str = ""
    kind: str = "tiles"


@dataclass(frozen=True)
class Plan:
    """Half a court, in the drawing's units."""

    size: Place
    surface: tuple[Place, Place]
    lines: list[tuple[Place, Place]]
    net: tuple[Place, Place]


@dataclass(frozen=True)
class Cell:
    corner: Place
    heat: dict[str, float]
    """By set: how strong its colour is, which rises with the time spent here to 1 in the busiest cell."""
    ids: Ids


@dataclass(frozen=True)
class Panel:
    player: str
    team: str
    marks: list[tuple[int, Place, str]] = field(default_factory=list)
    """A clip, its place and the name of its shape."""
    cells: list[Cell] = field(default_factory=list)


@dataclass(frozen=True)
class Courts:
    title: str
    note: str
    plan: Plan
    panels: list[Panel]
    legend: list[tuple[str, str]] = field(default_factory=list)
    cell_size: float = 0.0
    kind: str = "courts"


@dataclass(frozen=True)
class Lane:
    team: str
    dots: list[tuple[int, int]]
    """Clips and their speeds, the slowest first."""


@dataclass(frozen=True)
class Speeds:
    title: str
    note: str
    unit: str
    ticks: list[int]
    rows: list[tuple[str, list[Lane]]]
    kind: str = "speeds"


@dataclass(frozen=True)
class Momentum:
    title: str
    note: str
    bars: list[tuple[int, int, bool]]
    """Each point's clip, the near team's lead in points won after it, and whether it broke serve."""
    sets: list[tuple[int, str]]
    """The bar at which each set starts, and its name."""
    kind: str = "momentum"


Block = Versus | Tiles | Courts | Speeds | Momentum


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    rows: list[list[Block]]
    """The blocks of a row stand side by side where there is room."""
