"""Shows on standard error what a long compilation is doing."""

import os
import sys
import threading
import time
from contextlib import suppress


class Progress:
    """A terminal gets one line that changes. A log or a notebook gets a new line now and then."""

    def __init__(self, subject: str, stage: str) -> None:
        self.stage = stage
        self._subject = subject
        self._done = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def show(self, stage: memoryview) -> None:
        self.stage = str(stage, "utf-8")

    def __enter__(self) -> "Progress":
        if os.environ.get("TILE_PROGRESS") != "0" and sys.stderr:
            self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._ticker.is_alive():
            self._ticker.join()

    def _tick(self) -> None:
        stream, start, drawn = sys.stderr, time.monotonic(), ""
        with suppress(OSError, ValueError):
            is_terminal = stream.isatty()
            delay, interval = (1.0, 0.2) if is_terminal else (3.0, 10.0)
            while not self._done.wait(interval if drawn else delay):
                line = f"tile: [{time.monotonic() - start:.0f} s] {self._subject}: {self.stage}"
                # A line that wrapped could not be erased.
                stream.write(f"\r{line[:79]:{len(drawn)}}" if is_terminal else line + "\n")
                stream.flush()
                drawn = line[:79]
            if drawn and is_terminal:
                stream.write(f"\r{'':{len(drawn)}}\r")
