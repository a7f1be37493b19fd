"""Names for output files: safe on every system, and distinct even where letter case does not count."""

import hashlib
import re
import unicodedata
from collections.abc import Container
from itertools import count

LONGEST_FILE_NAME = 80  # bytes
DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # Windows opens these instead of a file


def safe_name(text: str) -> str:
    """Letters of any script, digits, `_` and `-`. With no dot or slash, it cannot lead anywhere."""
    text = unicodedata.normalize("NFKC", text)
    kept = "".join(c if c in "_-" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    name = "_".join(kept.split()).lstrip("-").encode()[:LONGEST_FILE_NAME].decode(errors="ignore") or "unnamed"
    return f"{name}_" if DEVICES.fullmatch(name) else name


def folded(name: str) -> str:
    """The same for two names that some file system takes for one."""
    return unicodedata.normalize("NFKD", name.upper().casefold())


def free_name(text: str, identity: str, taken: Container[str]) -> str:
    """The safe name, with a mark of `identity` if it is among the folded names that are `taken`."""
    name = plain = safe_name(text)
    attempts = count()
    while folded(name) in taken:
        mark = hashlib.sha256(ascii((identity, next(attempts))).encode()).hexdigest()
        name = f"{plain}-{mark[:6]}"
    return name
