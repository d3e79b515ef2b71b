"""What the contact after a hit says about its fate. The network reads lines and the net only roughly."""

import numpy as np
from scipy.special import expit

from rallysdk.analysis.rallies.grammar import HITS, KINDS, LABELS, labels_with
from rallysdk.analysis.rallies.moments import Moments
from rallysdk.arrays import Floats
from rallysdk.sports import Court

LINE_ERROR_M = 0.2
"""The scale of a landing's error, before its flight is fitted."""
DOUBT = 0.1
"""However sure the next contact is, it may be another shot's."""
_NET = KINDS.index("net")


def fate_ratios(moments: Moments, court: Court, *, doubles: bool) -> Floats:
    """(moments, `LABELS`): likelihood ratios for each hit's fate, from the next moment's contact.

    A touch of the net speaks for `net`, and a bounce well inside the lines against `out`.
    """
    contacts, ratios = moments.contacts, np.ones((len(moments), len(LABELS)))
    x_m, y_m = (np.abs(moments.per_kind([getattr(c, axis) for c in contacts])[1:]) for axis in ("x_m", "y_m"))
    sure = (1 - DOUBT) * moments.confidences[1:]
    ratios[:-1, labels_with(role=HITS, fate=("net",))] /= 1 - sure[:, _NET, None]
    half_width_m = court.doubles_half_width_m if doubles else court.singles_half_width_m
    service_m = (court.doubles_service_depth_m if doubles else court.singles_service_depth_m)[1]
    for hit, bounce in (("near_hit", KINDS.index("far_bounce")), ("far_hit", KINDS.index("near_bounce"))):
        for roles, length_m in ((HITS[:1], service_m), (HITS[1:], court.half_length_m)):
            inside = expit(np.minimum(half_width_m - x_m[:, bounce], length_m - y_m[:, bounce]) / LINE_ERROR_M)
            out = labels_with(kind=(hit,), role=roles, fate=("out",))
            ratios[:-1, out] *= (1 - sure[:, bounce] * np.maximum(2 * inside - 1, 0))[:, None]
    return ratios
