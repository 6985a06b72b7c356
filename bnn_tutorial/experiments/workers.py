"""Who does the work: this process, joblib's worker processes, or a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any

import joblib
import torch
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

_MOST_JOBS = 8  # by default; each holds its own copy of torch


def default_jobs() -> int:
    """Return how many worker processes to use when the user does not say."""
    return min(joblib.cpu_count(), _MOST_JOBS)


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Call ``function`` on one thread, and return its result and its CPU time.

    A sum depends on how it is shared among threads, so one thread keeps results the same however
    many jobs there are.
    """
    threads, start = torch.get_num_threads(), time.thread_time()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            return function(*arguments), time.thread_time() - start
    finally:
        torch.set_num_threads(threads)


class _InProcess(Executor):
    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future:
        future: Future = Future()
        future.set_result(function(*arguments, **options))
        return future


def _follow(parent: int) -> None:
    """End this worker when the run ends, even if the run was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def pool(jobs: int, scheduler: str | None = None) -> Iterator[tuple[Executor, int]]:
    """Yield an executor, and the number of tasks that it can work on at once."""
    if scheduler is not None:
        with _connect(scheduler) as client:
            yield client.get_executor(pure=False), max(jobs, sum(client.nthreads().values()))
    elif jobs == 1:
        yield _InProcess(), 1
    else:
        executor = ProcessPoolExecutor(jobs, initializer=_follow, initargs=(os.getpid(),))
        try:
            yield executor, jobs
        except BaseException:
            executor.shutdown(kill_workers=True)
            raise
        executor.shutdown()


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask. Run: pip install 'dask[distributed]'") from None
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError):
        raise ValueError(
            f"No Dask scheduler answers at {scheduler}. Start one with 'dask scheduler', and give "
            "the address that it prints."
        ) from None
    if any(threads > 1 for threads in client.nthreads().values()):
        # Thread limits are global to a process, so tasks that shared one would undo each other's.
        client.run(_one_thread)
    return client


def _one_thread() -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)
