import pytest

from rallysdk.api.review import Review


@pytest.fixture
def review(folder):
    return Review(folder)


@pytest.fixture
def hits(review):
    """Their times, by rally."""
    return [rally["hit_time_s"].to_list() for rally in review.match.shots.partition_by("rally")]
