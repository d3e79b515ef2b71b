"""Free flight under gravity, drag and the dip that spin adds."""

import math

import numpy as np

from rallysdk.arrays import Floats
from rallysdk.sports import Ball

GRAVITY_M_S2 = 9.81
STEP_S = 1 / 240


def fly(ball: Ball, start_m: Floats, velocity_m_s: Floats, steps: int, dip_m_s2: float = 0.0) -> tuple[Floats, Floats]:
    """Positions and velocities (steps, 3) after each `STEP_S`, with nothing in the way."""
    (x, y, z), (vx, vy, vz) = start_m.tolist(), velocity_m_s.tolist()
    fall, states = (GRAVITY_M_S2 + dip_m_s2) * STEP_S / 2, []
    for _ in range(steps):  # half of gravity on either side of drag, which has an exact solution
        vz -= fall
        drag = math.sqrt(vx * vx + vy * vy + vz * vz) * STEP_S / ball.drag_length_m
        travel_s, kept = STEP_S * (math.log1p(drag) / drag if drag else 1), 1 / (1 + drag)
        x, y, z = x + vx * travel_s, y + vy * travel_s, z + vz * travel_s
        vx, vy, vz = vx * kept, vy * kept, vz * kept - fall
        states.append((x, y, z, vx, vy, vz))
    flight = np.array(states)
    return flight[:, :3], flight[:, 3:]


def launch_velocity(ball: Ball, start_m: Floats, end_m: Floats, steps: int, dip_m_s2: float = 0.0) -> Floats:
    """The velocity with which `fly` arrives at `end_m`, by Broyden's method."""
    duration_s = steps * STEP_S
    drag = max(1e-6, float(np.linalg.norm(end_m - start_m)) / ball.drag_length_m)
    gain = math.expm1(drag) / drag / duration_s
    velocity = (end_m - start_m) * gain + (0, 0, (GRAVITY_M_S2 + dip_m_s2) * duration_s / 2)
    inverse, miss = np.eye(3) * gain, fly(ball, start_m, velocity, steps, dip_m_s2)[0][-1] - end_m
    for _ in range(30):
        if np.abs(miss).max() < 0.002:
            break
        change = -inverse @ miss
        velocity = velocity + change
        missed, miss = miss, fly(ball, start_m, velocity, steps, dip_m_s2)[0][-1] - end_m
        expected = inverse @ (miss - missed)
        inverse += np.outer(change - expected, change @ inverse) / (change @ expected)
    return np.asarray(velocity)
