"""Long work as a generator that yields how far it is, from 0 to 1. Whoever runs it can show that, or stop it."""

from collections.abc import Generator
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")
Steps = Generator[float, None, T]


def finish(steps: Steps[T]) -> T:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def within(steps: Steps[T], start: float, stop: float) -> Steps[T]:
    """The steps as a part of a longer work."""
    with closing(steps):
        while True:
            try:
                share = next(steps)
            except StopIteration as end:
                return end.value
            yield start + share * (stop - start)
