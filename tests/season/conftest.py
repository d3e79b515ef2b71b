import pytest

from rallysdk.simulate.timeline import simulated_timeline, store_timeline

MATCHES = {
    "b/first": ("tennis", ("Zoë Lee", "Bea"), "2026-03-01", {}),
    "a/second": ("tennis", ("戴資穎", "ZOE\u0308  LEE"), "2026-04-01", {}),
    "third": ("tennis", ("Zoë Lee", "</script><b>"), "2026-05-01", {"event": '#read("x")'}),
    "fourth": ("tennis", ("bea", "Zoë Lee"), "2026-06-01", {"points": 40}),
    "shuttle": ("badminton", ("Zoë Lee", "=1+1"), "2026-07-01", {}),
    "pairs": ("tennis", ("Zoë Lee", "Cy", "Bea", "Di"), "2026-08-01", {"points": 70}),
    "x": ("tennis", ("Near player", "Far player"), None, {"points": 2, "per_frame": True}),
    "y": ("tennis", ("Near player", "Bea"), None, {"points": 2, "per_frame": True}),
}


@pytest.fixture(scope="session")
def season_folder(tmp_path_factory):
    """Eight matches, in a folder whose name is awkward for a glob, for SQL and for Hive. Copy it before changing it."""
    root = tmp_path_factory.mktemp("seasons") / "Zoë's [2026] #1 100%" / "player=x"
    for seed, (name, (sport, names, date, options)) in enumerate(MATCHES.items()):
        timeline = simulated_timeline(sport, seed=seed, names=names, date=date, **{"per_frame": False, **options})
        store_timeline(timeline, root / f"{name}.rally")
    (root / "b/first.rally/report.html").write_text("<title>The first match</title>")
    return root
