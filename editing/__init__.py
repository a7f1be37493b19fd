"""Edits of a character's own clips that keep their contacts: adjust, blend, join, loop, root and mirror."""

from ..retarget.pins.pin import Pin
from .adjusting import adjust, root
from .blending import blend
from .joining import chain, join
from .looping import loop
from .mirroring import mirror
from .result import Edit
from .transitions import Graph, Transition, transition_graph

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
    "root",
    "transition_graph",
]
