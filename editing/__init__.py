"""Edits of a character's own clips that keep their contacts: adjust, blend, join, loop, root, mirror and repair."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..retarget.pins.pin import Pin
    from .edits.adjusting import adjust, root
    from .edits.blending import blend
    from .edits.joining import chain, join
    from .edits.looping import loop
    from .edits.mirroring import mirror
    from .edits.repairing import repair
    from .matching.transitions import Graph, Transition, transition_graph
    from .result import Edit
    from .root_bone import with_root

__all__ = [
    "Edit",
    "Graph",
    "Pin",
    "Transition",
    "adjust",
    "blend",
    "chain",
    "join",
    "loop",
    "mirror",
    "repair",
    "root",
    "transition_graph",
    "with_root",
]
_MODULES = {
    "..retarget.pins.pin": ("Pin",),
    ".edits.adjusting": ("adjust", "root"),
    ".edits.blending": ("blend",),
    ".edits.joining": ("chain", "join"),
    ".edits.looping": ("loop",),
    ".edits.mirroring": ("mirror",),
    ".edits.repairing": ("repair",),
    ".result": ("Edit",),
    ".root_bone": ("with_root",),
    ".matching.transitions": ("Graph", "Transition", "transition_graph"),
}


def __getattr__(name: str) -> Any:
    """An edit is imported when it is asked for. Writing a file needs a few of these modules, and none of the edits."""
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
