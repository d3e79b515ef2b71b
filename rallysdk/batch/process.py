"""A worker in a process of its own, which a bad file may crash or hang, and which ends when its parent does.

Pickles go both ways over its standard streams. No pool library will do: `multiprocessing` and Pebble run an app's
script a second time, and loky imports from the current folder and cannot start under a daemonic parent.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import IO, Any

from rallysdk.batch.task import Task, TaskResult, WorkerLost

_START = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); import {} as worker; worker.serve()"
"""Ctrl-C is the parent's to answer, also while the worker is still importing."""


class ProcessWorker:
    """Starts with its first task, and keeps its models loaded for the next."""

    def __init__(self, environment: Mapping[str, str] = {}) -> None:
        self._environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
        self._process: subprocess.Popen[bytes] | None = None
        self._messages: SimpleQueue[float | TaskResult | None] = SimpleQueue()
        self._lock, self._closed = threading.Lock(), False

    def run(self, task: Task) -> Iterator[float | TaskResult]:
        message: float | TaskResult | None = None
        try:
            process = self._send(task)
            while isinstance(message := self._messages.get(timeout=task.timeout_s), float):
                yield message
            if message is None:
                raise WorkerLost(f"Its process ended with status {process.wait(task.timeout_s)}")
        except (Empty, subprocess.TimeoutExpired):
            raise WorkerLost(f"Its process made no progress for {task.timeout_s:.0f} s") from None
        finally:
            if message is None or isinstance(message, float):
                self._kill()
        yield message

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _send(self, task: Task) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise WorkerLost("The batch was stopped")
            if self._process is None:
                command, pipe = [sys.executable, "-P", "-c", _START.format(__name__)], subprocess.PIPE
                with _ctrl_c_blocked():
                    self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=self._environment)
                self._messages = SimpleQueue()
                _listen(self._process.stdout, self._messages.put, at_end=partial(self._messages.put, None))
            with suppress(OSError):  # if it has died, the listener says so
                _tell(self._process.stdin, task)
            return self._process

    def _kill(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            with suppress(subprocess.TimeoutExpired, OSError):  # a read from a lost disk can outlast a kill
                process.wait(5)
                process.stdin.close()


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A child inherits the thread's mask, which protects it while Python itself starts. Windows has no mask."""
    if sys.platform == "win32":
        yield
    else:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _tell(stream: IO[bytes] | None, message: object) -> None:
    assert stream
    pickle.dump(message, stream)
    stream.flush()


def _listen(stream: IO[bytes] | None, hear: Callable[[Any], object], at_end: Callable[[], object]) -> None:
    def listen() -> None:
        assert stream
        try:
            with stream, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    hear(pickle.load(stream))
        finally:
            at_end()

    threading.Thread(target=listen, daemon=True).start()


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints stays out of the answers
    from rallysdk.batch.work import perform  # before listening: on Windows, loading a DLL waits for a blocked read

    tasks: SimpleQueue[Task] = SimpleQueue()
    _listen(sys.stdin.buffer, tasks.put, at_end=lambda: os._exit(0))
    with suppress(BrokenPipeError):
        while True:
            _tell(answers, perform(tasks.get(), lambda fraction: _tell(answers, float(fraction))))
    os._exit(0)
