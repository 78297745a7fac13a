"""Make sure that Ctrl-C arrives.

scikit-learn's networks catch it and return a half-trained model, and Python drops it in a garbage collector's callback.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def remembered() -> Iterator[Callable[[], None]]:
    """Gives a function that raises ``KeyboardInterrupt`` if Ctrl-C has been pressed, whoever caught it."""
    pressed = False

    def handle(*_: Any) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    def check() -> None:
        if pressed:
            raise KeyboardInterrupt

    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield check  # Ctrl-C goes elsewhere.
        return
    signal.signal(signal.SIGINT, handle)
    try:
        yield check
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
