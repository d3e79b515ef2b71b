"""What was wrong with a recording, in plain words."""

from dataclasses import dataclass, field

JOIN_S = 1.0
MAX_LISTED = 8


@dataclass
class DecodeFaults:
    """Times are the recording's."""

    damaged_s: list[tuple[float, float]] = field(default_factory=list)
    spliced_s: list[float] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def damaged(self, from_s: float, to_s: float) -> None:
        if self.damaged_s and from_s - self.damaged_s[-1][1] < JOIN_S:
            from_s = min(from_s, self.damaged_s.pop()[0])
        self.damaged_s.append((from_s, to_s))

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if self.damaged_s:
            parts = listed([f"from {from_s:.1f} s to {to_s:.1f} s" for from_s, to_s in self.damaged_s])
            warnings.append(f"The video is damaged or lacks frames {parts}: play there may be missing.")
        if self.spliced_s:
            places = listed([f"{time_s:.1f} s" for time_s in self.spliced_s])
            warnings.append(
                f"The video's timestamps jump at {places}. Times here run on without the jump, so a video player"
                " may show others; clips and a playable copy are in step."
            )
        return warnings + self.notes


def listed(parts: list[str]) -> str:
    more = len(parts) - MAX_LISTED
    return ", ".join(parts[:MAX_LISTED]) + (f" and in {more} later places, the last {parts[-1]}" if more > 0 else "")
