"""Queries and the report on a season of 125 and of 500 simulated matches: season.py [FOLDER]

The matches are kept in FOLDER, if given, for the next run. One in 25 has its per-frame tables, which neither the
queries nor the report read. Each time is that of the whole command, the best of a few runs.
"""

import datetime
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rallysdk.simulate.timeline import simulated_timeline, store_timeline

SIZES = 125, 500
PLAYERS = [f"Player {number}" for number in range(1, 61)]
QUERY_LIMIT_S, REPORT_LIMIT_S = 1.0, 30.0
QUERIES = {
    "speeds": "SELECT player, stroke, median(launch_speed_kmh) FROM shots GROUP BY ALL",
    "one player": "SELECT date, opponent, count(*) FROM shots WHERE player = 'Player 1' AND call = 'out' GROUP BY ALL",
    "join": "SELECT s.player, s.stroke, count(*) FROM shots s JOIN points p USING (match_id, rally)"
    " WHERE p.break_point GROUP BY ALL",
    "results": "SELECT winner, count(*) FROM matches GROUP BY ALL",
}


def simulate(root: Path) -> list[Path]:
    """The smaller season is a folder inside the larger one."""
    for number in range(SIZES[1]):
        folder = root / ("first" if number < SIZES[0] else "rest") / f"{number}.rally"
        if not (folder / "match.json").exists():
            timeline = simulated_timeline(
                "tennis" if number % 3 else "badminton",
                seed=number,
                names=random.Random(number).sample(PLAYERS, 2 if number % 10 else 4),
                date=str(datetime.date(2026, 1, 1) + datetime.timedelta(number % 365)),
                per_frame=number % 25 == 0,
            )
            store_timeline(timeline, folder)
    return [root / "first", root]


def seconds(*arguments: object, runs: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        command = [sys.executable, "-c", "from rallysdk.cli.main import main; main()", *map(str, arguments)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        seasons = simulate(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
        jobs = {f"query: {name}": ("query", [sql], 3, QUERY_LIMIT_S) for name, sql in QUERIES.items()}
        for kind in ("html", "pdf"):
            jobs[f"report: {kind}"] = "season", ["--report", Path(scratch, f"season.{kind}")], 1, REPORT_LIMIT_S
        missed = []
        print(f"{'matches':20}{SIZES[0]:8}{SIZES[1]:8}  growth, for {SIZES[1] / SIZES[0]:.0f} times the data")
        for name, (command, arguments, runs, limit_s) in jobs.items():
            small_s, large_s = (seconds(command, season, *arguments, runs=runs) for season in seasons)
            print(f"{name:20}{small_s:6.2f} s{large_s:6.2f} s{large_s / small_s:8.1f}", flush=True)
            if large_s > limit_s or large_s / small_s > SIZES[1] / SIZES[0]:
                missed.append(name)
    if missed:
        sys.exit(f"Over the limit: {', '.join(missed)}")


if __name__ == "__main__":
    main()
