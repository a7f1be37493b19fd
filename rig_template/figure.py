"""A rig's controls with its limbs solved, which is what the stages hand on to each other."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from ..character.roles import Limb
from ..geometry import quaternions as quat
from ..geometry.vectors import Floats, Ints, X
from .controls import Controls
from .evaluate import add_digits, add_limb, add_trunk, evaluate_trunk, limb_root
from .limbs import Reach, place_limb, reach_of
from .pose import Pose
from .rig import Rig, RigLimb

Displacement = dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Figure:
    """Its bones are evaluated once, when first asked for: so its poses are shared, and are not to be changed."""

    rig: Rig
    turns: Controls  # the limbs' positions in it are out of date: `reaches` stands for them
    reaches: dict[str, Reach]  # by the limb's control
    displacement: Displacement = field(default_factory=dict)  # the one that led here
    bend_rates: dict[str, Floats] = field(default_factory=dict)  # radians of bend for a unit of it
    _samples: dict[bytes, "Figure"] = field(default_factory=dict, init=False)

    @cached_property
    def known(self) -> Pose:
        """The bones that are evaluated so far."""
        return Pose(self.rig)

    def knowing(self, pose: Pose, but: Collection[int] = ()) -> "Figure":
        """This new figure, told that its bones are as in `pose`."""
        self.known.adopt(pose, [bone for bone in pose.turns if bone not in but])
        return self

    def reaching(self, reaches: dict[str, Reach]) -> "Figure":
        """With these limbs solved anew."""
        moved = bones_of(limb.bones for limb in self.rig.limbs if limb.control in reaches)
        return Figure(self.rig, self.turns, self.reaches | reaches).knowing(self.trunk, moved)

    def on_frames(self, frames: Ints) -> "Figure":
        """On some of its frames, given in order."""
        if len(frames) == len(self.turns):
            return self
        if (key := frames.tobytes()) not in self._samples:
            reaches = {name: Reach(each.frame[frames], each.bend[frames]) for name, each in self.reaches.items()}
            self._samples[key] = Figure(self.rig, self.turns[frames], reaches).knowing(self.known[frames])
        return self._samples[key]

    @cached_property
    def trunk(self) -> Pose:
        """At least the hips, the spine, the neck, the head and the clavicles."""
        add_trunk(self.known, self.turns)
        return self.known

    @cached_property
    def pose(self) -> Pose:
        """At least the trunk and the limbs, without fingers and toes."""
        return self._with_limbs(self.rig.limbs)

    def with_digits(self, fingers: bool = True) -> Pose:
        """Every driven bone. Fingers cost more than all the rest."""
        self.with_ends(self.rig.limbs if fingers else self.rig.legs)
        return self.pose

    def with_ends(self, limbs: Iterable[RigLimb]) -> Pose:
        """At least the trunk, and these limbs with their fingers or toes."""
        for limb in limbs:
            if not self._with_limbs([limb]).turns.keys() >= set(_digits(limb.bones)):
                add_digits(self.known, limb, self.turns)
        return self.trunk

    def _with_limbs(self, limbs: Iterable[RigLimb]) -> Pose:
        pose = self.trunk
        for limb in limbs:
            if limb.bones.end not in pose.turns:
                add_limb(pose, limb, limb_root(pose, limb), self.reaches[limb.control], self.turns)
        return pose

    @cached_property
    def controls(self) -> Controls:
        controls = self.turns
        for limb in self.rig.limbs:
            controls |= place_limb(limb, controls, self._root_of(limb), self.reaches[limb.control])
        return controls

    def end_of(self, limb: RigLimb) -> Floats:
        return self._root_of(limb) + self.reaches[limb.control].joints(limb)[1]

    def _root_of(self, limb: RigLimb) -> Floats:
        root = self.known.positions.get(limb.bones.upper)
        return limb_root(self.trunk, limb) if root is None else root

    @cached_property
    def hinges(self) -> dict[str, Floats]:
        return {name: quat.rotate(reach.frame, X) for name, reach in self.reaches.items()}


def figure_of(rig: Rig, controls: Controls) -> Figure:
    trunk = evaluate_trunk(rig, controls)
    reaches = {limb.control: reach_of(limb, controls, limb_root(trunk, limb)) for limb in rig.limbs}
    return Figure(rig, controls, reaches).knowing(trunk)


def bones_of(limbs: Iterable[Limb]) -> set[int]:
    """From the upper bones down to fingers and toes."""
    return {
        bone
        for limb in limbs
        for bone in (limb.upper, *limb.upper_twists, limb.lower, *limb.lower_twists, limb.end, *_digits(limb))
    }


def _digits(limb: Limb) -> list[int]:
    return [*limb.toes, *(bone for chain in limb.fingers.values() for bone in chain)]
