"""Call shots while frames arrive from a source of your own: python examples/streaming.py match.mp4"""

import sys

import av

import rallysdk


def camera(path):
    """Anything that yields a time in seconds and an upright RGB array will do."""
    with av.open(path) as container:
        for frame in container.decode(video=0):
            yield frame.time, frame.to_ndarray(format="rgb24")


for update in rallysdk.Analyzer().stream(camera(sys.argv[1])):
    for event in update.provisional_events.iter_rows(named=True):
        print(f"{event['time_s']:6.2f} s  {event['kind']} at the {event['side']} end")
    for shot in update.shots.iter_rows(named=True):
        print(
            f"Rally {shot['rally']}, shot {shot['shot']}: {shot['stroke'] or 'a stroke'}, {shot['call'] or 'no call'}"
        )
