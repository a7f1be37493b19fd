"""A task is long work as a generator that yields how far it is, from 0 to 1. Whoever runs it can show that, or stop."""

from collections.abc import Generator
from contextlib import closing
from typing import TypeVar

T = TypeVar("T")
Task = Generator[float, None, T]


def complete(task: Task[T]) -> T:
    """Run it to its end."""
    while True:
        try:
            next(task)
        except StopIteration as end:
            return end.value


def within(task: Task[T], start: float, stop: float) -> Task[T]:
    """The task as a stretch of a longer one."""
    with closing(task):
        while True:
            try:
                share = next(task)
            except StopIteration as end:
                return end.value
            yield start + share * (stop - start)
