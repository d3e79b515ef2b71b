"""Workers on a Ray cluster. Each Ray task drives a worker process, so crashes and hangs end as they do locally."""

import math
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from rallysdk.batch.local import CORES_PER_JOB, worker_environment
from rallysdk.batch.process import ProcessWorker
from rallysdk.batch.task import Task, TaskResult, Worker, WorkerLost
from rallysdk.errors import SettingsError

CONNECT_WITHIN_S = 10
RAY_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    # Otherwise Ray finds this machine's address by routing towards a public DNS server. A driver takes its node's.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
_node_workers: dict[tuple[int, str | None], ProcessWorker] = {}
"""Ray reuses its processes. Each keeps one worker, with its models, while its cores and its GPU stay the same."""


@contextmanager
def ray_workers(address: str, jobs: int | None, tasks: int, device: str) -> Iterator[tuple[list[Worker], int]]:
    """The workers, and the cores that each may use. An app's own connection to Ray is used, and left open."""
    if not re.fullmatch(r"auto|[^/]+:\d+", address):  # given `local`, Ray would start a cluster
        raise SettingsError("--ray takes a running cluster's HOST:PORT, or `auto`. On one machine, use --jobs.")
    for name, value in RAY_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    try:
        import ray
    except ImportError as error:
        raise SettingsError("A cluster needs Ray. Install it with `pip install 'rallysdk[ray]'`.") from error
    if ours := not ray.is_initialized():
        try:
            if address != "auto":  # Ray would go on trying a mistyped address for many minutes
                place = urlsplit(f"//{address}")
                socket.create_connection((place.hostname, place.port or 0), CONNECT_WITHIN_S).close()
            ray.init(address, configure_logging=False, log_to_driver=False)
        except Exception as error:  # Ray's errors share no other base
            raise SettingsError(f"The Ray cluster at {address} cannot be joined: {error}") from error
    try:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus = 0 if device == "cpu" else sum(int(node.get("GPU", 0)) for node in nodes)
        cores = [int(node.get("CPU", 0)) for node in nodes if node.get("GPU") or not gpus]
        threads = min(CORES_PER_JOB, max(cores)) or CORES_PER_JOB
        jobs = jobs or gpus or max(1, sum(count // threads for count in cores))
        gpu_share = 1 / math.ceil(jobs / gpus) if gpus else 0
        # Ray would replay a retried task's messages by their position, so retrying is left to the batch.
        remote = ray.remote(num_cpus=threads, num_gpus=gpu_share, max_calls=0, max_retries=0)(_run_on_node)
        yield [_RayWorker(ray, remote) for _ in range(min(jobs, tasks))], threads
    finally:
        if ours:
            ray.shutdown()


class _RayWorker:
    def __init__(self, ray: Any, remote: Any) -> None:
        self._ray, self._remote = ray, remote
        self._running: Any = None
        self._closed = False

    def run(self, task: Task) -> Iterator[float | TaskResult]:
        if self._closed:
            raise WorkerLost("The batch was stopped")
        self._running = messages = self._remote.remote(task)
        if self._closed:  # in the meantime
            self.close()
        try:
            for message in map(self._ray.get, messages):
                if not isinstance(message, float):
                    self._running = None
                yield message
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None) or f"Its Ray worker was lost ({type(error).__name__})"
            raise WorkerLost(str(cause)) from error

    def close(self) -> None:
        self._closed = True
        if (running := self._running) is not None:
            self._ray.cancel(running, force=True)


def _run_on_node(task: Task) -> Iterator[float | TaskResult]:
    if not task.folder.parent.is_dir():
        raise WorkerLost(f"A node cannot see {task.folder.parent}, which must have the same path on all of them")
    given = task.settings.threads or CORES_PER_JOB, os.environ.get("CUDA_VISIBLE_DEVICES")  # Ray sets it for each task
    if given not in _node_workers:
        while _node_workers:
            _node_workers.popitem()[1].close()
        _node_workers[given] = ProcessWorker(worker_environment(*given))
    yield from _node_workers[given].run(task)
