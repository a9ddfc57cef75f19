"""Leaving in good order when asked to stop."""

import signal
from types import FrameType
from typing import NoReturn

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(SystemExit):
    """A signal asked the process to end."""


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    raise Stopped(128 + number)


def exit_on_signals() -> None:
    """Unwind the stack, so that whatever was started is stopped."""
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Respect nohup.
            signal.signal(number, _stop)


def ignore_signals() -> None:
    """A second Ctrl-C must not cut the clean-up short."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
