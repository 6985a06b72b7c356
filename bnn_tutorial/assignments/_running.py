"""Running one submission in a kernel of its own, which may hang, flood or die."""

import subprocess
import tempfile
import time
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbgrader.preprocessors import Execute

_CELLS_OF_TIME = 5  # a submission may use this many times the limit for one cell
_START_SECONDS = 600  # importing torch on a busy machine is not the student's fault
_PRELUDE = """\
import os, sys
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
import torch
if sys.platform == "linux":
    import resource
    if resource.getrlimit(resource.RLIMIT_DATA)[1] == resource.RLIM_INFINITY:
        resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30, 4 * 2**30))
"""


class _OwnKernel(AsyncKernelManager):
    """This environment's Python, whatever other kernels the machine has registered."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


class _Run(Execute):
    """nbgrader's executor, keeping each cell's verdict and none of its output."""

    def __init__(self, seconds: float) -> None:
        super().__init__(
            kernel_name="python3",
            kernel_manager_class=_OwnKernel,
            shutdown_kernel="immediate",
            startup_timeout=_START_SECONDS,
            iopub_timeout=20,
            timeout_func=lambda cell: _START_SECONDS if cell.id == "-prelude" else seconds,
        )
        self.log.disabled = True
        self.seconds, self.deadline = seconds, float("inf")
        self.verdicts: dict[str, str | None] = {}

    def output(self, *_: Any) -> None:
        """Keep nothing: a loop that prints must not fill the grader's memory."""

    def on_cell_executed(self, *, cell: Any, execute_reply: Any, **_: Any) -> None:
        reply = execute_reply["content"]
        name, message = reply.get("ename", "Error"), " ".join(reply.get("evalue", "").split())
        self.verdicts[cell.id] = (
            {
                "NotImplementedError": "not attempted",
                "CellTimeoutError": f"took more than {self.seconds:g} s",
                "AssertionError": message or "a check failed",
            }.get(name, f"{name}: {message}")
            if reply["status"] != "ok"
            else None
        )
        if cell.id == "-prelude":
            self.deadline = time.monotonic() + _CELLS_OF_TIME * self.seconds
        if time.monotonic() > self.deadline:
            raise TimeoutError


def run(cells: dict[str, str], seconds: float) -> tuple[dict[str, str | None], str | None]:
    """Run code cells, given by id, in an empty folder.

    Return a verdict for each cell that was reached (``None`` if it raised nothing), and the reason
    why the run ended early, if it did.
    """
    notebook = nbformat.v4.new_notebook()
    notebook.cells = [
        nbformat.v4.new_code_cell(source, id=name)
        for name, source in ({"-prelude": _PRELUDE} | cells).items()
    ]
    runner, ending = _Run(seconds), None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            runner.preprocess(notebook, {"metadata": {"path": folder}})
        except TimeoutError:
            ending = "ran out of time"
        except DeadKernelError:
            ending = "crashed Python"
    if runner.verdicts.pop("-prelude", "no reply") is not None:
        raise ValueError("The grader's own kernel cannot import torch. Reinstall bnn-tutorial.")
    return runner.verdicts, ending
