"""Share this machine's cores and GPUs among workers."""

import math
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from rallysdk.batch.process import ProcessWorker
from rallysdk.batch.task import Worker

CORES_PER_JOB = 2
"""About what one analysis keeps busy."""
MAX_DEFAULT_JOBS = 4
"""Each takes up to 1 GB of memory."""


@contextmanager
def local_workers(jobs: int | None, tasks: int, device: str) -> Iterator[tuple[list[Worker], int]]:
    """The workers, and the cores that each may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    gpus = [] if device == "cpu" else _gpus()
    # One job more uses the cores that the others leave while they start a video or write its report.
    jobs = min(tasks, jobs or max(len(gpus), min(cores // CORES_PER_JOB + 1, MAX_DEFAULT_JOBS)))
    threads = math.ceil(cores / jobs)
    environments = [worker_environment(threads, gpus[job % len(gpus)] if gpus else None) for job in range(jobs)]
    yield list(map(ProcessWorker, environments)), threads


def worker_environment(threads: int, gpu: str | None = None) -> dict[str, str]:
    """The environment that keeps a worker's libraries to its cores and its GPU."""
    pools = dict.fromkeys(("POLARS_MAX_THREADS", "OPENCV_FOR_THREADS_NUM", "OMP_NUM_THREADS"), str(threads))
    return pools | ({"CUDA_VISIBLE_DEVICES": gpu} if gpu else {})


def _gpus() -> list[str]:
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return visible.replace(",", " ").split()
    try:
        command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=30).stdout.split()
    except (OSError, subprocess.SubprocessError):
        return []
