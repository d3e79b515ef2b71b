"""Half a court seen from above, in a drawing's units, with the player always playing up the page."""

from dataclasses import dataclass

from rallysdk.sports import Court

WIDTH = 400
"""Every drawing is this wide, so that marks and type are the same size in each sport."""
_PAST_NET = 36
_EDGE = 14


@dataclass(frozen=True)
class CourtView:
    court: Court
    own_half: bool
    """The player's half, below the net; otherwise the half that they hit into, above it."""

    @property
    def width(self) -> float:
        return WIDTH

    @property
    def height(self) -> float:
        behind_m = min(self.court.run_off_m[1], 0.4 * self.court.half_length_m)
        return round(self.length(self.court.half_length_m + behind_m) + _PAST_NET)

    @property
    def net_y(self) -> float:
        return _PAST_NET if self.own_half else self.height - _PAST_NET

    def length(self, metres: float) -> float:
        return round(metres * WIDTH / (3.1 * self.court.doubles_half_width_m), 1)

    def point(self, right_m: float, ahead_m: float) -> tuple[float, float]:
        return round(WIDTH / 2 + self.length(right_m), 1), round(self.net_y - self.length(ahead_m), 1)

    def pinned(self, right_m: float, ahead_m: float) -> tuple[float, float]:
        """As `point`, but one beyond the drawing sits at its edge, so that no shot goes missing."""
        x, y = self.point(right_m, ahead_m)
        return min(max(x, _EDGE), WIDTH - _EDGE), min(max(y, _EDGE), self.height - _EDGE)

    def surface(self, doubles: bool) -> str:
        """The area in play, as an SVG path."""
        half_width_m = self.court.doubles_half_width_m if doubles else self.court.singles_half_width_m
        left, top = self.point(-half_width_m, self.court.half_length_m)
        right, bottom = self.point(half_width_m, -self.court.half_length_m)
        return f"M{left} {top}H{right}V{bottom}H{left}Z"

    @property
    def lines(self) -> str:
        """The painted lines, as an SVG path."""
        return "".join(self._segment(start, end) for start, end in self.court.lines)

    @property
    def net(self) -> str:
        return self._segment((-self.court.net_post_x_m, 0), (self.court.net_post_x_m, 0))

    def _segment(self, start_m: tuple[float, float], end_m: tuple[float, float]) -> str:
        return "M{} {}L{} {}".format(*self.point(*start_m), *self.point(*end_m))
