"""Standard streams that cannot stop a command or a worker: they may be closed, full, or unable to encode a name."""

import ctypes
import errno
import io
import os
import sys
from contextlib import suppress
from typing import Any, TextIO

# How a write fails when nothing reads the pipe any more, as after `| head`. Windows gives the second.
READER_GONE = (errno.EPIPE, errno.EINVAL)


class ForgivingStream:
    """Once a write has failed, it drops what it is given, and remembers why."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except OSError as error:
            self._give_up(error)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._give_up(error)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _give_up(self, error: OSError) -> None:
        self.error = self.error or error
        _send_nowhere(self._stream.fileno())


def make_forgiving() -> ForgivingStream:
    """Replace the process's standard output and error. Returns the output."""
    for descriptor in (0, 1, 2):
        try:
            os.fstat(descriptor)
        except OSError:  # the next file to be opened would get its number, and with it all that is printed
            _send_nowhere(descriptor)
    output = _forgiving(sys.stdout, 1)
    sys.stdout, sys.stderr = output, _forgiving(sys.stderr, 2)
    return output


def flush_all() -> None:
    """Python's buffers, and those of Blender's own code."""
    for stream in filter(None, (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__)):
        with suppress(OSError, ValueError):
            stream.flush()
    (ctypes.cdll.ucrtbase if sys.platform == "win32" else ctypes.CDLL(None)).fflush(None)


def _forgiving(stream: TextIO | None, descriptor: int) -> ForgivingStream:
    stream = stream or os.fdopen(descriptor, "w", closefd=False)
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return ForgivingStream(stream)


def _send_nowhere(descriptor: int) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    if nowhere != descriptor:
        os.dup2(nowhere, descriptor)
        os.close(nowhere)
    os.set_inheritable(descriptor, True)
