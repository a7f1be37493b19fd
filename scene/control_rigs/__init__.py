"""Keys for a target of any kind: on its bones, or on the controls that hold them, as on a Rigify rig."""

from .groups import release_controls
from .keying import Keyed, key_target
from .kinds import RigKind, rig_kind

__all__ = ["Keyed", "RigKind", "key_target", "release_controls", "rig_kind"]
