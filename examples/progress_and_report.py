"""Keep the models loaded for several videos: python examples/progress_and_report.py a.mp4 b.mp4"""

import sys
from pathlib import Path

import rallysdk


def show(done_s: float, total_s: float | None) -> None:
    print(f"\r{done_s:.0f} of {total_s or 0:.0f} s", end="", file=sys.stderr)


analyzer = rallysdk.Analyzer(rallysdk.Settings(device="cpu"))
for video in map(Path, sys.argv[1:]):
    try:
        match = analyzer.analyze(video, out=f"{video.stem}.rally", progress=show)
    except rallysdk.RallyError as error:
        print(f"Skipped: {error}")
    else:
        print(f"{match.report(f'{video.stem}.html')}: {len(match.shots)} shots")
