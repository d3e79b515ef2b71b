"""What the tests of corrections ask of a match."""

from polars.testing import assert_frame_equal

import rallysdk
from rallysdk.analysis.contacts.detection import EventNetwork
from rallysdk.inference import Model
from rallysdk.pipeline.match_info import MatchInfo
from rallysdk.pipeline.publishing import AnalysisState, Publisher
from rallysdk.timeline.folder import MatchFolder
from rallysdk.timeline.schemas import TABLES


def points(review, *columns):
    return review.match.points.select(columns).rows()


def assert_same_tables(match, other):
    assert match.about == other.about
    for table in TABLES:
        assert_frame_equal(getattr(match, table.name), getattr(other, table.name), check_exact=True)


def analysed_again(path, near="Ann", far="Bo", slowing=1.0):
    """From the observations, as `analyze` does it."""
    folder, (seen,) = MatchFolder(path), (path / "observations").iterdir()
    state = AnalysisState(seen.name, MatchInfo(near=[near], far=[far]).as_stored(), 0.0, slowing, [])
    with folder.writing():
        Publisher(folder, state, folder.about(), lambda: EventNetwork(Model("events"))).publish(folder.corrections())
    return rallysdk.load(path)
