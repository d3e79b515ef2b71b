"""Free flight under gravity, drag and the lift of spin, for one ball or for many at once.

With w = exp(distance flown / drag length) and u = w · velocity, drag leaves the equations of motion:
u' = w · gravity + spin × u and w' = |u| / drag length. A few rounds of integrating both over the whole flight,
as polynomials in time, solve them.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from rallysdk.arrays import Floats

GRAVITY_M_S2 = 9.81

_ORDERS = np.arange(18)
_NODES = chebyshev.chebpts2(len(_ORDERS))
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, _ORDERS[-1]))
_INTEGRAL = chebyshev.chebval(_NODES, chebyshev.chebint(_TO_SERIES, lbnd=-1, scl=0.5))
"""Values at the nodes, times this, are their running integral over a span of one."""
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9)


@dataclass(frozen=True)
class Arc:
    """Flights with nothing in the way, from their start until `span_s`."""

    span_s: float
    series: Floats
    """(..., terms, 6)"""

    def at(self, times_s: Floats) -> Floats:
        """Position and velocity (..., times, 6) at (..., times), which are held within the span."""
        scaled = np.maximum(times_s * (2 / self.span_s) - 1, -1)
        angles = np.arccos(np.minimum(scaled, 1))
        return np.asarray(np.cos(angles[..., None] * _ORDERS) @ self.series)


def fly(
    start_m: Floats,
    velocity_m_s: Floats,
    span_s: float,
    drag_length_m: float | Floats,
    gravity_m_s2: float | Floats = GRAVITY_M_S2,
    spin_rad_s: Floats | None = None,
) -> Arc:
    """Vectors are (..., 3) and the rest (...). `spin_rad_s` lies along the spin's axis, and is how fast its lift
    turns the flight, not how fast the ball turns.
    """
    integral, launch = _INTEGRAL * span_s, velocity_m_s[..., None]
    drag, gravity = 1 / np.asarray(drag_length_m)[..., None], np.asarray(gravity_m_s2)[..., None]
    lift = None if spin_rad_s is None else (spin_rad_s @ _CROSS).reshape(*spin_rad_s.shape, 3)
    u = launch.repeat(len(_NODES), -1)
    w = 1 + drag * (np.sqrt((u * u).sum(-2)) @ integral)
    for _ in range(min(20, 2 + math.ceil(1.6 * span_s * math.sqrt(GRAVITY_M_S2 * drag.max())))):
        force = np.zeros_like(u) if lift is None else lift @ u
        force[..., 2, :] -= gravity * w
        u = launch + force @ integral
        w = 1 + drag * (np.sqrt((u * u).sum(-2)) @ integral)
    velocity = u / w[..., None, :]
    states = np.concatenate([start_m[..., None] + velocity @ integral, velocity], -2)
    return Arc(span_s, _TO_SERIES @ states.swapaxes(-1, -2))


def launch_velocity(
    start_m: Floats,
    end_m: Floats,
    flight_s: float,
    drag_length_m: float,
    gravity_m_s2: float = GRAVITY_M_S2,
    within_m: float = 0.002,
) -> Floats:
    """The velocity with which a ball without spin arrives at `end_m`, by Newton's method."""
    drag = min(max(1e-6, float(np.linalg.norm(end_m - start_m)) / drag_length_m), 4)
    velocity = (end_m - start_m) * math.expm1(drag) / drag / flight_s + (0, 0, gravity_m_s2 * flight_s / 2)
    nudges = 1e-3 * np.eye(4, 3, -1)
    for _ in range(12):
        ends_m = fly(start_m, velocity + nudges, flight_s, drag_length_m, gravity_m_s2).series[..., :3].sum(-2)
        velocity = velocity + np.linalg.solve((ends_m[1:] - ends_m[0]).T / 1e-3, end_m - ends_m[0])
        if np.abs(end_m - ends_m[0]).max() < within_m or np.abs(velocity).max() > 1e3:
            break
    return np.asarray(velocity)
