"""What every worker process needs."""

import os
from multiprocessing import parent_process
from threading import Thread
from time import sleep

_POLL_SECONDS = 0.2


def exit_with_parent(parent: int) -> None:
    """Call it in a worker, with its parent's process id. A killed parent cannot stop it."""
    Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: int) -> None:
    process = parent_process()
    if process and process.sentinel is not None:
        process.join()
    else:  # joblib gives its workers nothing to wait on, except on Windows.
        while os.name == "nt" or os.getppid() == parent:
            sleep(_POLL_SECONDS)
    os._exit(1)
