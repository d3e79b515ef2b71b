"""Fit a shot as its contacts describe it, and where no flight agrees with them, ask what happened instead."""

from dataclasses import dataclass, replace

import numpy as np

from rallysdk.analysis.shots.flight.measures import Flight, measure
from rallysdk.analysis.shots.flight.model import BOUNCE_S, HIT_ERROR_S, LOG_GRAVITY, START, VELOCITY, FlightModel
from rallysdk.analysis.shots.flight.observations import Anchor, FlightObservations
from rallysdk.analysis.shots.flight.solver import MAX_NOISE_PX, OUTLIER_SIGMAS, Solution, solve
from rallysdk.geometry.flight import GRAVITY_M_S2

MIN_SIGHTINGS = 5
MIN_OPEN_SIGHTINGS = 8
"""For an open flight, which is one with no known end."""
MIN_INLIER_SHARE = 0.75
MAX_PRIOR_CHI2 = 35.0
HIGH_PRIOR_CHI2 = 10.0
SURE_GAIN = 12.0
"""How much less another fit must cost, to be believed against the contacts."""
GRAVITY_RANGE = 0.45, 3.0
"""Beyond these shares of gravity, the video's clock is wrong."""
HIT_HEIGHTS_M = -0.1, 3.8
REBOUND_S, SKID_S = 0.9, 0.1
"""How long a ball is followed after its bounce, and a shuttle after its landing."""
MAX_OPEN_S = 2.6
MAX_OUT_M = 2.0
"""A bounce that only the flight shows is looked for this far outside the court."""
UNREACHED_PX = 60.0
MIN_LOST_S = 0.2
"""A ball that was never lost for this long is the one that bounced."""
UNDER_NET_M = 0.6
"""What drops from a net with a gap beneath may land this far on either side of it."""


@dataclass(frozen=True)
class FlightFit:
    """A shot's flight or the reason for having none, and what the fit shows about the shot's contacts."""

    flight: Flight | None = None
    reason: str | None = None
    """Why there is no flight."""
    false_bounce: bool = False
    """The flight is sure, and comes nowhere near the bounce that was found."""
    missed_bounce: bool = False
    """The flight surely bounced where no bounce was found."""
    netted: bool = False
    """The flight surely ends in the net."""


def fit_flight(observed: FlightObservations) -> FlightFit:
    """`observed` may hold sightings from beyond the shot's end."""
    own = _trimmed(observed)
    if own.end is None:
        return _fit_open(own)
    if (own.times_s < own.end.time_s).sum() < MIN_SIGHTINGS:
        return FlightFit(reason="few_sightings")
    solution = solve(FlightModel(own))
    if own.end is own.next_hit and own.view.sport.ball.plays_on_after_bounce and (bounced := _with_bounce(solution)):
        return FlightFit(measure(bounced), missed_bounce=True)
    if (solution.prior_chi2 > HIGH_PRIOR_CHI2 or not _is_good(solution)) and _contradicts_gravity(solution):
        return FlightFit(reason="wrong_clock")
    if _is_good(solution):
        return _plausible(solution)
    return _fit_unreached(own, own.bounce) if own.bounce else FlightFit(reason="no_fit")


def _fit_unreached(observed: FlightObservations, bounce: Anchor) -> FlightFit:
    """No flight from the hit ends at the bounce: the net was in the way, or it is another ball's."""
    before = observed.between(-np.inf, bounce.time_s)
    open_fit = _longest_open(before)
    flight = open_fit and _plausible(open_fit).flight
    if open_fit and (netted := _netted(open_fit, observed)):
        return FlightFit(netted, netted=True)
    if open_fit and flight:
        lost_s = np.diff([*before.times_s[before.times_s >= open_fit.model.end_s], bounce.time_s]).max()
        if lost_s > MIN_LOST_S and _out_of_reach(open_fit, bounce):
            return FlightFit(flight, false_bounce=True)
    under_net = abs(bounce.place_m[1]) < _under_net_m(observed)
    return FlightFit(reason="no_fit", netted=bool(under_net))


def _trimmed(observed: FlightObservations) -> FlightObservations:
    """Only the sightings that are surely of this shot."""
    end_s = observed.end.time_s - HIT_ERROR_S if observed.end else observed.hit.time_s + MAX_OPEN_S
    if observed.bounce:
        end_s = observed.bounce.time_s + (REBOUND_S if observed.view.sport.ball.plays_on_after_bounce else SKID_S)
        if observed.next_hit and observed.next_hit.time_s < end_s:
            end_s = observed.next_hit.time_s - HIT_ERROR_S
        else:
            observed = replace(observed, next_hit=None)
    return observed.between(observed.hit.time_s + HIT_ERROR_S, end_s)


def _is_good(solution: Solution) -> bool:
    observed = solution.model.observed
    return bool(
        solution.noise_px < MAX_NOISE_PX * observed.unit_px
        and solution.inliers[observed.times_s <= solution.model.end_s].mean() >= MIN_INLIER_SHARE
        and solution.prior_chi2 < MAX_PRIOR_CHI2
        and solution.anchor_residuals[0].max() < 2 * OUTLIER_SIGMAS
        and not (observed.bounce and solution.anchor_residuals[1, 0] > 1.5 * OUTLIER_SIGMAS)
    )


def _plausible(solution: Solution) -> FlightFit:
    height_m, velocity = solution.params[START][2], solution.params[VELOCITY]
    possible = (
        HIT_HEIGHTS_M[0] < height_m < HIT_HEIGHTS_M[1]
        and 3.6 * np.linalg.norm(velocity) < solution.model.ball.top_speed_kmh
        and velocity[1] * solution.model.observed.toward > 0
    )
    return FlightFit(measure(solution)) if possible else FlightFit(reason="implausible")


def _is_sure(bounced: Solution) -> bool:
    """Enough to add a bounce that the event model did not find: an ordinary flight, over the net."""
    flight = _plausible(bounced).flight
    ordinary = _is_good(bounced) and bounced.prior_chi2 < 2 * HIGH_PRIOR_CHI2
    return bool(flight and ordinary and flight.net_clearance_m.value > -flight.net_clearance_m.error - 0.1)


def _contradicts_gravity(solution: Solution) -> bool:
    """Slow motion leaves a flight's shape as it was, and weakens gravity by the square of the slowing."""
    model = FlightModel(solution.model.observed, free_gravity=True)
    free = solve(model, model.guess(GRAVITY_M_S2 / 4))
    log_share, error = free.params[LOG_GRAVITY], np.sqrt(free.covariance[LOG_GRAVITY, LOG_GRAVITY])
    low, high = np.log(GRAVITY_RANGE)
    return bool(
        (log_share + error < low or log_share - error > high)
        and _is_good(free)
        and free.anchor_residuals.max() < OUTLIER_SIGMAS
        and free.cost < solution.cost - SURE_GAIN
    )


def _with_bounce(volleyed: Solution) -> Solution | None:
    """A much likelier flight that bounces, at the sighting where the track turns upwards most."""
    observed = volleyed.model.observed
    if volleyed.cost < 3 * len(observed.times_s) + SURE_GAIN or len(observed.times_s) < MIN_OPEN_SIGHTINGS:
        return None
    ground_m = observed.view.camera.to_ground(observed.pixels[1:-1], volleyed.model.ball.radius_m)
    turns = np.diff(np.diff(observed.pixels[:, 1]) / np.diff(observed.times_s))
    possible = (observed.toward * ground_m[:, 1] > 0) & (observed.view.outside_m(ground_m).max(1) < MAX_OUT_M)
    possible[: MIN_SIGHTINGS - 1] = False
    if not possible.any():
        return None
    best = np.where(possible, turns, np.inf).argmin()
    bounce = Anchor(observed.times_s[best + 1], observed.pixels[best + 1], ground_m[best], 10 * observed.unit_px)
    bounced = solve(FlightModel(replace(observed, bounce=bounce)))
    return bounced if bounced.cost < volleyed.cost - 2 * SURE_GAIN and _is_sure(bounced) else None


def _longest_open(observed: FlightObservations) -> Solution | None:
    """The flight from the hit alone, through as many of the first sightings as one flight explains."""
    observed, count = replace(observed, bounce=None, next_hit=None, net=None), len(observed.times_s)
    court, best = observed.view.sport.court, None
    if count < MIN_OPEN_SIGHTINGS or observed.times_s[0] > observed.hit.time_s + 0.3:
        return None
    used, from_y_m = MIN_OPEN_SIGHTINGS, abs(np.nan_to_num(observed.hit.place_m[1], nan=court.half_length_m))
    while True:  # each fit starts from the last, and reaches a little further
        model = FlightModel(replace(observed, times_s=observed.times_s[:used], pixels=observed.pixels[:used]))
        solution = solve(model, best.params if best else model.guess(open_end_y_m=court.half_length_m / 2 - from_y_m))
        agrees = solution.residuals_px[-2:].min() < OUTLIER_SIGMAS * (best or solution).noise_px
        if not (_is_good(solution) and agrees):
            return best
        if used == count:
            return solution
        best, used = solution, min(count, _further(used))


def _further(count: int) -> int:
    return count + max(3, count // 5)


def _fit_open(observed: FlightObservations) -> FlightFit:
    if len(observed.times_s) < MIN_OPEN_SIGHTINGS:
        return FlightFit(reason="few_sightings")
    if (solution := _longest_open(observed)) is None:
        return FlightFit(reason="no_fit")
    if netted := _netted(solution, observed):
        return FlightFit(netted, netted=True)
    if bounced := _landed(solution, observed):
        return FlightFit(measure(bounced), missed_bounce=True)
    return _plausible(solution)


def _landed(open_fit: Solution, observed: FlightObservations) -> Solution | None:
    """The likeliest sure flight that bounces about where the open one breaks off, and is seen after that."""
    broke, found = len(open_fit.residuals_px), []
    for index in range(max(MIN_SIGHTINGS, broke - 5), min(_further(broke) + 2, len(observed.times_s) - 2), 2):
        pixel, time_s = observed.pixels[index], observed.times_s[index]
        ground_m = observed.view.camera.to_ground(pixel, open_fit.model.ball.radius_m)
        if observed.toward * ground_m[1] > UNDER_NET_M and observed.view.outside_m(ground_m).max() < MAX_OUT_M:
            own = _trimmed(replace(observed, bounce=Anchor(time_s, pixel, ground_m, 10 * observed.unit_px)))
            bounced = solve(FlightModel(own))
            after = own.times_s > time_s + bounced.params[BOUNCE_S]
            if bounced.inliers[after][:3].sum() >= 2 and bounced.anchor_residuals.max() < 3 and _is_sure(bounced):
                found.append(bounced)
    return min(found, key=lambda bounced: bounced.cost / len(bounced.residuals_px), default=None)


def _netted(open_fit: Solution, observed: FlightObservations) -> Flight | None:
    """The flight into the net, if the open one breaks off there and the ball then drops to the net's foot."""
    court, camera, found = observed.view.sport.court, observed.view.camera, None
    rays, broke = camera.rays(observed.pixels), len(open_fit.residuals_px)
    on_net_m = camera.position_m - rays * camera.y_m / np.maximum(rays[:, 1:2], 0.05)
    for index in range(broke - 2, min(_further(broke) + 2, len(rays) - 3)):
        (x_m, _, z_m), time_s = on_net_m[index], observed.times_s[index]
        fall = observed.between(time_s, time_s + 1).pixels
        in_net = abs(x_m) <= court.net_post_x_m and court.net_bottom_m < z_m < court.net_post_height_m + 0.1
        if len(fall) < 3 or not in_net:
            continue
        foot_m = camera.to_ground(fall[fall[:, 1].argmax()])
        if -1.5 < observed.toward * foot_m[1] < _under_net_m(observed) and abs(foot_m[0] - x_m) < 1:
            net = Anchor(time_s, observed.pixels[index], np.array([x_m, 0]))
            before = replace(observed.between(-np.inf, time_s), bounce=None, next_hit=None, net=net)
            solution = solve(FlightModel(before))
            flight = _plausible(solution).flight
            if flight and np.isfinite(flight.net_s) and _is_good(solution) and solution.anchor_residuals.max() < 2.5:
                found = flight
    return found


def _under_net_m(observed: FlightObservations) -> float:
    return UNDER_NET_M if observed.view.sport.court.net_bottom_m else 0.0


def _out_of_reach(solution: Solution, bounce: Anchor) -> bool:
    """Whether the flight, carried on, looks far from the bounce at its time, even allowing for its error."""
    observed = solution.model.observed
    spread = np.linalg.cholesky(solution.covariance).T
    arc = FlightModel(replace(observed, net=bounce)).arc(solution.params + np.vstack([0 * spread[0], 0.01 * spread]))
    pixels = observed.view.camera.project(arc.at(np.array([bounce.time_s - observed.hit.time_s]))[:, 0, :3])
    miss_px = np.linalg.norm(pixels[0] - bounce.pixel)
    return bool(miss_px > UNREACHED_PX * observed.unit_px + 3 * np.linalg.norm(pixels - pixels[0]) / 0.01)
