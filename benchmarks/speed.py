"""Time each interface on a video, as it is and repeated, against decoding it: speed.py VIDEO [MINUTES...]"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import av
import psutil

import rallysdk
from rallysdk.analysis.assemble import Analyst
from rallysdk.video.reader import Video
from rallysdk.vision.ball import looks
from rallysdk.vision.court.finder import CourtTracker
from rallysdk.vision.people import PeopleNetwork
from rallysdk.vision.pose import PoseNetwork

STAGES = {
    "court": (CourtTracker, "update"),
    "people": (PeopleNetwork, "detect"),
    "pose": (PoseNetwork, "estimate"),
    "ball, search": (looks, "search"),
    "ball, tight": (looks, "tight"),
    "ball, calibration": (looks, "confirm"),
    "analysis": (Analyst, "timeline"),
}


def repeated(source: Path, minutes: float, path: Path) -> Path:
    """The same packets again and again, without encoding."""
    with av.open(source) as clip, av.open(path, "w") as long:
        stream, shift = long.add_stream_from_template(clip.streams.video[0]), 0
        while shift * clip.streams.video[0].time_base < 60 * minutes:
            clip.seek(0)
            packets = [packet for packet in clip.demux(video=0) if packet.size]
            length = sum(packet.duration for packet in packets)
            for packet in packets:
                packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                long.mux(packet)
            shift += length
    return path


def command(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [shutil.which("rally"), *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"rally {arguments[0]} failed")
    return time.perf_counter() - began, peak / 2**20


def stage_shares(video: Path) -> tuple[float, dict[str, float]]:
    """Seconds through the SDK, and each stage's share of the processor time."""
    spent: Counter[str] = Counter()

    def timed(name: str, work: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **keywords: Any) -> Any:
            began = time.thread_time()
            result = work(*arguments, **keywords)
            spent[name] += time.thread_time() - began
            return result

        return run

    for name, (owner, attribute) in STAGES.items():
        setattr(owner, attribute, timed(name, getattr(owner, attribute)))
    analyzer = rallysdk.Analyzer(rallysdk.Settings(device="cpu"))
    began, used = time.perf_counter(), time.process_time()
    analyzer.analyze(video)
    used = time.process_time() - used
    shares = {name: spent[name] / used for name in STAGES}
    return time.perf_counter() - began, shares | {"decoding and the rest": 1 - sum(shares.values())}


def main(source: Path, *minutes: str) -> None:
    print(f"rally --help: {command('--help')[0]:.2f} s;  rally court: {command('court', '--json', source)[0]:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        videos = [source, *(repeated(source, float(length), Path(folder, f"{length}.mp4")) for length in minutes)]
        for number, video in enumerate(videos):
            began, out = time.perf_counter(), Path(folder, str(number))
            frames = sum(1 for _ in Video(video).frames())
            decoding_s = time.perf_counter() - began
            analyze = "analyze", video, "--device", "cpu", "--out", out, "--report", out / "report.html"
            (first_s, peak_mb), (again_s, _) = command(*analyze), command(*analyze)
            report_s, _ = command("report", out, "--report", out / "report.html")
            print(
                f"{frames} frames: {first_s:.1f} s = {frames / first_s:.0f} fps = {first_s / decoding_s:.1f}× decoding,"
                f" {peak_mb:.0f} MB; again {again_s:.1f} s; report {report_s:.1f} s"
            )
        seconds, shares = stage_shares(videos[:2][-1])
        print(f"SDK: {seconds:.1f} s;", ", ".join(f"{name} {share:.0%}" for name, share in shares.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
