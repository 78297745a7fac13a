"""Make sure that Ctrl-C stops the command.

Python drops an exception that is raised in a destructor or a callback, and some libraries swallow one that is raised
while they are imported. So the interrupt is raised again until it is seen to be on its way out.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

AGAIN_SECONDS = 0.2


@contextmanager
def insistent() -> Iterator[None]:
    asked, left, reminding = threading.Event(), threading.Event(), threading.Event()

    def stop(*_: Any) -> None:
        is_reminder = reminding.is_set()
        reminding.clear()
        asked.set()
        if not (is_reminder and (left.is_set() or isinstance(sys.exception(), KeyboardInterrupt))):
            raise KeyboardInterrupt

    def remind() -> None:
        asked.wait()
        while not left.wait(AGAIN_SECONDS):
            reminding.set()
            signal.raise_signal(signal.SIGTERM)

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    reminder = threading.Thread(target=remind, daemon=True)
    reminder.start()
    for number, handler in before.items():
        if handler != signal.SIG_IGN or number == signal.SIGTERM:
            signal.signal(number, stop)
    try:
        yield
    except Exception:
        if asked.is_set():  # An import that is interrupted may fail with an error of its own.
            raise KeyboardInterrupt from None
        raise
    finally:
        left.set()
        asked.set()
        reminder.join()
        for number, handler in before.items():
            signal.signal(number, handler)
