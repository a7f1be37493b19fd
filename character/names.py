"""Names for bones that Blender keeps as they are, so that a bone map fits a file however it is read."""

from collections.abc import Iterable

from .limits import LONGEST_NAME


def distinct_names(wanted: Iterable[str]) -> tuple[str, ...]:
    """Each is short enough, and used once: a repeat is numbered as Blender numbers it."""
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for each in wanted:
        name = _shortened(each, LONGEST_NAME)
        while name in names:
            stem = _shortened(each, LONGEST_NAME - 4)
            repeats[stem] = repeats.get(stem, 0) + 1
            ending = f".{repeats[stem]:03}"
            name = _shortened(each, LONGEST_NAME - len(ending)) + ending
        names[name] = None
    return tuple(names)


def _shortened(name: str, count: int) -> str:
    return name.encode(errors="replace")[:count].decode(errors="ignore")
