"""Find the match folders that hold the same play: copies, parts of one video, and chapters of one recording."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import PureWindowsPath

import numpy as np

from rallysdk.arrays import Floats
from rallysdk.season.catalogue import StoredMatch, is_named

SAME_HIT_S = 0.05
MIN_SAME_HITS = 3


def without_copies(matches: Sequence[StoredMatch]) -> tuple[list[StoredMatch], list[str]]:
    """The matches to count, of which no two hold the same play, and a note on each of the others."""
    overlapping = [set[int]() for _ in matches]
    for first, second in (*_of_one_video(matches), *_with_one_chapter(matches)):
        overlapping[first].add(second)
        overlapping[second].add(first)
    lengths_s = [match.about.source.duration_s - match.about.start_s for match in matches]

    def rank(index: int) -> tuple[bool, int, int, float, bool]:
        about, length_s = matches[index].about, lengths_s[index]
        excerpt = any(length_s < lengths_s[other] / 2 for other in overlapping[index])
        named = sum(is_named(player) for player in about.players)
        return not excerpt, about.corrections, named, length_s, about.date is not None

    counted, notes = set[int](), []
    for index in sorted(range(len(matches)), key=rank, reverse=True):
        if better := overlapping[index] & counted:
            match, best = matches[index], matches[max(sorted(better), key=rank)]
            shared = "has the same video as" if match.about.match_id == best.about.match_id else "shares play with"
            notes.append(f"{match.label} {shared} {best.label}, which is counted.")
        else:
            counted.add(index)
    return [matches[index] for index in sorted(counted)], notes


def _of_one_video(parts: Sequence[StoredMatch]) -> Iterator[tuple[int, int]]:
    """One lies within the other, or both have a hit where they overlap. Two matches may share the pause between."""
    by_video = defaultdict[str, list[int]](list)
    for index, part in enumerate(parts):
        by_video[part.about.source.sha256].append(index)
    for indices in by_video.values():
        for first, second in combinations(indices, 2):
            pair = parts[first], parts[second]
            starts_s, ends_s = zip(*(part.span_s for part in pair), strict=True)
            shared_s = max(starts_s), min(ends_s)
            inside = pair[0].about.match_id == pair[1].about.match_id or any(part.span_s == shared_s for part in pair)
            if inside or all(len(_within(part.hits_s, *shared_s)) for part in pair):
                yield first, second


def _with_one_chapter(parts: Sequence[StoredMatch]) -> Iterator[tuple[int, int]]:
    """Only a whole recording's hash is stored, and cameras reuse file names. So a chapter is known by its name, and
    by hits at the same moments.
    """
    by_name = defaultdict[str, list[tuple[int, float]]](list)
    for index, part in enumerate(parts):
        for chapter in part.about.source.chapters:
            by_name[PureWindowsPath(chapter.path).name.casefold()].append((index, chapter.start_s))
    for uses in by_name.values():
        for first, first_s in (use for use in uses if len(parts[use[0]].about.source.chapters) > 1):
            for second, second_s in uses:
                own, other = parts[first], parts[second]
                if own.about.source.sha256 != other.about.source.sha256 and _same_hits(own, other, first_s - second_s):
                    yield first, second


def _same_hits(own: StoredMatch, other: StoredMatch, shift_s: float) -> bool:
    """Whether most hits coincide where the two overlap, once `other` is moved `shift_s` later."""
    start_s, end_s = other.span_s
    own_s = _within(own.hits_s, start_s + shift_s, end_s + shift_s)
    other_s = np.sort(_within(other.hits_s + shift_s, *own.span_s))
    same = np.count_nonzero(other_s.searchsorted(own_s + SAME_HIT_S) - other_s.searchsorted(own_s - SAME_HIT_S))
    return bool(same >= max(MIN_SAME_HITS, len(own_s) / 2, len(other_s) / 2))


def _within(times_s: Floats, start_s: float, end_s: float) -> Floats:
    return times_s[(times_s >= start_s) & (times_s < end_s)]
