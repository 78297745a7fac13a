"""Execute one notebook with papermill, on this very Python."""

import logging
import re
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError

from hpolab.errors import HpolabError

logging.getLogger("papermill").setLevel(logging.CRITICAL)  # A failure is told once, by the error below.


def execute(source: Path, parameters: dict[str, Any], environment: dict[str, str], kept: Path, folder: Path) -> Any:
    """Run it in ``folder``, and return the executed notebook. After a failure, that is at ``kept``."""
    # With no folders to search, "python3" can only be this interpreter, whatever kernels the user has.
    specs = KernelSpecManager(kernel_dirs=[])
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs, transport_encryption="auto")
    assert manager.kernel_spec
    manager.kernel_spec.env = {name: value.replace("$", "$$") for name, value in environment.items()}
    kept.parent.mkdir(parents=True, exist_ok=True)
    try:
        return papermill.execute_notebook(
            source,
            kept,
            parameters,
            kernel_name="python3",
            km=manager,
            language="python",
            progress_bar=False,
            request_save_on_cell_execute=False,
            autosave_cell_every=0,
            start_timeout=180,
            resources={"metadata": {"path": str(folder)}},
        )
    except papermill.PapermillExecutionError as error:
        cause = re.sub(r"\x1b\[[0-9;]*m", "", f"{error.ename}: {error.evalue}")
        raise HpolabError(
            f"{source.stem} failed in cell {error.exec_count}. {cause}\nThe traceback is in {kept}"
        ) from None
    except DeadKernelError:
        raise HpolabError(
            f"The kernel of {source.stem} died, perhaps for want of memory. The same command goes on from here."
        ) from None
    finally:
        if manager.has_kernel:
            run_sync(manager.shutdown_kernel)(now=True)
