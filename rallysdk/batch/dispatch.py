"""Hand tasks to workers, and try again when one is lost."""

import logging
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from queue import SimpleQueue

from rallysdk.atomic import clear_drafts
from rallysdk.batch.results import BatchProgress, VideoResult
from rallysdk.batch.task import Task, TaskResult, Worker, WorkerLost

ATTEMPTS = 3
TICK_S = 0.25
ADVICE = "If the video is damaged, copy or export it again; if memory ran out, lower --jobs."

log = logging.getLogger(__name__)


def dispatch(
    tasks: Sequence[Task], workers: Sequence[Worker], progress: Callable[[BatchProgress], None]
) -> Generator[tuple[Task, TaskResult]]:
    """Each task as it ends. The largest start first, so that the workers finish together."""
    idle: SimpleQueue[Worker] = SimpleQueue()
    done_bytes = {task.folder: 0.0 for task in tasks}
    total_bytes = sum(task.size_bytes for task in tasks) or 1

    def attempt(task: Task) -> TaskResult:
        worker = idle.get()
        try:
            for _ in range(ATTEMPTS):
                try:
                    for message in worker.run(task):
                        if not isinstance(message, float):
                            return message
                        done_bytes[task.folder] = message * task.size_bytes
                except WorkerLost as lost:
                    reason = f"{lost}, on the last of {ATTEMPTS} tries."
                    log.info("%s: %s.", task.record.video, lost)
            return VideoResult(task.record.video, "failed", notes=[reason, ADVICE])
        finally:
            done_bytes[task.folder] = task.size_bytes
            idle.put(worker)

    for worker in workers:
        idle.put(worker)
    threads = ThreadPoolExecutor(len(workers))
    try:
        left = {threads.submit(attempt, task): task for task in sorted(tasks, key=lambda task: -task.size_bytes)}
        while left:
            for future in wait(left, TICK_S, FIRST_COMPLETED).done:
                yield left.pop(future), future.result()
            fraction = sum(done_bytes.values()) / total_bytes
            progress(BatchProgress("analysing", fraction, len(tasks) - len(left), len(tasks)))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.close()
        threads.shutdown()
        for task in tasks:  # which a killed worker could not do
            clear_drafts(task.folder)
