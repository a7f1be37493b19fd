"""What a retarget can be asked to leave out."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Options:
    anchors: bool = True  # place the body from what it stands on or hangs from, not from the source's hips
    contacts: bool = True  # hold every contact, and keep the skin above the floor
    clean_up: bool = True  # remove what capture got wrong: creeping, hovering or tilted contacts, a drifting floor
