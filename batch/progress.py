"""How far a batch is, and how long it has to go."""

import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TextIO

from .inputs import Input

OVERHEAD = 150  # frames: a pair costs about as much as this many, whatever its length
BAR = 20
REDRAW, LOGGED = 0.2, 30.0  # seconds between two lines, on a terminal and in a log


class Progress:
    """Work is counted in frames. A file that is not read yet is taken to hold as much, for its size, as its like."""

    def __init__(self, stream: TextIO, clock: Callable[[], float] = time.monotonic) -> None:
        self.made = self.kept = self.failed = self.frames = 0
        self.unwritten = 0  # pairs that are solved, and wait for the others of their file
        self._stream, self._clock, self._live = stream, clock, stream.isatty()
        self._begun = self._solving = clock()
        self._shown, self._waiting, self._work, self._worked = -LOGGED, 0, 0, 0
        self._unread: set[Input] = set()
        self._bytes_left: Counter[str] = Counter()
        self._bytes_read: Counter[str] = Counter()
        self._work_found: Counter[str] = Counter()

    @property
    def seconds(self) -> float:
        return self._clock() - self._begun

    def expect(self, sources: Iterable[Input]) -> None:
        self._unread, self._solving = set(sources), self._clock()
        for source in self._unread:
            self._bytes_left[source.path.suffix.lower()] += source.size

    def found(self, source: Input, lengths: list[int]) -> None:
        """The source has been read, and has pairs of these numbers of frames to solve."""
        kind, work = source.path.suffix.lower(), sum(lengths) + OVERHEAD * len(lengths)
        self._unread.remove(source)
        self._bytes_left[kind] -= source.size
        if lengths:
            self._bytes_read[kind] += source.size
            self._work_found[kind] += work
        self._waiting, self._work = self._waiting + len(lengths), self._work + work

    def finished(self, frames: int) -> None:
        """A pair that was found is off the list, be it made or failed."""
        self._waiting, self._worked = self._waiting - 1, self._worked + frames + OVERHEAD

    def line(self) -> str:
        usual = self._work / max(self._bytes_read.total(), 1)
        ahead = sum(
            size * (self._work_found[kind] / self._bytes_read[kind] if self._bytes_read[kind] else usual)
            for kind, size in self._bytes_left.items()
        )
        over = self.made + self.kept + self.failed + self.unwritten
        share = self._worked / max(self._work + ahead, 1)
        known = over + self._waiting
        words = [f"{over:,}/{known:,}{'+' if self._unread else ''} pairs" if known else "starting"]
        if self.failed:
            words.append(f"{self.failed:,} failed")
        if 0 < share < 1:
            words.append(f"{clock_time((self._clock() - self._solving) * (1 - share) / share)} left")
        return f"[{'#' * int(BAR * share):.<{BAR}}] {int(100 * share):3}%  {', '.join(words)}"

    def show(self, note: str = "") -> None:
        if self.seconds - self._shown >= (REDRAW if self._live else LOGGED) and (self._worked or self._live or note):
            self._shown = self.seconds
            self._write(", ".join(filter(None, (self.line(), note))))

    def say(self, sentence: str) -> None:
        """A line that stays, above the bar."""
        self.clear()
        print(printable(sentence), file=self._stream, flush=True)

    def clear(self) -> None:
        if self._live:
            self._write("")

    def _write(self, line: str) -> None:
        width = shutil.get_terminal_size().columns - 1
        self._stream.write(f"\r{line[:width]:{width}}\r" if self._live else f"{line}\n")
        self._stream.flush()


def clock_time(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def printable(text: str) -> str:
    """A name cannot steer the terminal, or start a line of its own in a log."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
