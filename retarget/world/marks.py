"""Measuring a solved window against its world, and telling the user what could not be met."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...character import RetargetError
from ...character.wording import advice
from ...geometry import curves
from ...geometry.vectors import Bools, Floats, Ints, Z, length
from ...rig_template.parts import ELBOWS, FEET, HANDS, Part
from ...rig_template.patches import Patches
from ...rig_template.rig import Rig, RigLimb
from ...rig_template.state import RigState
from ..contacts.detection import Contacts
from ..quality.expectations import FIRMLY, Curve, Expectations, curves_of
from .carrying import joint_at
from .ground.headroom import lack_of_room
from .paths import LimbPath
from .route import WorldRoute
from .seats.resting import Resting, skin_of
from .solids.intrusions import Solids

TOLD_MISS = 3.0  # centimetres
DEEPEST = 6.0  # centimetres: a result that is deeper in the world, or farther off its ground, is not written
LASTING_MISS = 0.2  # seconds: a hand or a foot that is off its mark for less only lands late or leaves early
ROUND_A_RUNG = 10.0  # leg lengths, and so any depth: a hand that holds on where the take does is left there
THIGH_GIVE = 0.005  # body sizes by which a thigh may press on the edge of its seat, beyond what any skin may
LARGER_SEAT = "give it a wider or a deeper seat", "scale that by {ground_unit}"
MOST_TIMES = 3  # that a warning lists
BRIEF_GAP = 0.5  # seconds: times that are nearer are told as one


@dataclass(frozen=True, eq=False)
class WorldMarks:
    """Where the world wants the parts of one window."""

    route: WorldRoute
    flat: RigState  # the target on its flat floor
    paths: dict[RigLimb, LimbPath]
    restings: list[Resting]

    @property
    def holds_hands(self) -> bool:
        leans = any(each.rest.part in ELBOWS for each in self.restings)
        return leans or any(path.marked.any() for limb, path in self.paths.items() if not limb.sole)

    @cached_property
    def sunk(self) -> dict[int, Floats]:
        """(F,) by bone: how deep its skin may be in the world, from above."""
        assert self.route.solids
        sunk = self.route.solids.sunk_in(self.flat.with_digits(), self.route.source_level)
        for arm in (each for each in self.flat.rig.arms if each.bones.end in sunk):
            sunk[arm.bones.end] += ROUND_A_RUNG * self.paths[arm].marked
        for resting in (each for each in self.restings if each.rest.part is Part.SEAT):
            for thigh in sunk.keys() & {leg.upper for leg in self.flat.rig.roles.legs}:
                sunk[thigh] += THIGH_GIVE * self.flat.rig.size * resting.held
        return sunk

    def expected(self, state: RigState, patches: Patches, contacts: Contacts, keys: Ints) -> Expectations:
        """For the report. `state` is the target as the last stage has left it."""
        route, count = self.route, len(state)
        expected: Expectations = {(Curve.FLOOR, region): floor for region, floor in contacts.deepest.items()}
        if route.solids:
            depths = self._depths(route.solids, state, keys)
            pose = state.with_digits()
            for region, patch in patches.items():  # as deep under its floor as it is in the world
                lowest, depth = patch.lowest_height(pose), depths.get(patch.bone, 0.0)
                outside = np.minimum(contacts.deepest[region], lowest)
                expected[Curve.FLOOR, region] = np.where(depth > 0, lowest + depth, outside)
            if route.ground or route.seat:
                expected[Curve.BLOCKED, None] = 1.0 * _is_blocked(route, state, patches, depths)
        expected[Curve.ADAPTED, None] = np.ones(count)
        for limb, path in self.paths.items():
            joint, down = joint_at(limb, path.controls), path.down * path.marked
            expected[Curve.TILT, limb.control] = path.normals - Z
            expected[Curve.MARKED, limb.control] = down
            expected[Curve.OFF_MARK, limb.control] = length(state.end_of(limb) - joint) * down
        for resting in self.restings:
            part, held = resting.rest.part, 1.0 * (resting.held > FIRMLY)
            if part in HANDS:  # its path tells
                continue
            gap = np.abs(resting.gaps(skin_of(state.pose, patches, part)).min(0))
            for curve, values in ((Curve.MARKED, held), (Curve.OFF_MARK, gap * held)):
                expected[curve, part] = np.maximum(values, expected.get((curve, part), 0))
            for curve, applies in ((Curve.UNSEATED, not resting.is_found), (Curve.ASKEW, resting.is_askew)):
                expected[curve, None] = np.maximum(held * applies, expected.get((curve, None), 0))
        return expected

    def _depths(self, solids: Solids, state: RigState, keys: Ints) -> dict[int, Floats]:
        """(F,) of the skin of each bone that is ever in the world."""
        sunk = {bone: depth[keys] for bone, depth in self.sunk.items()}
        return {
            bone: np.interp(np.arange(len(state)), keys, solids.depths(out))
            for bone, out in solids.intrusions(state.on_frames(keys).with_digits(), sunk).items()
        }


def _is_blocked(route: WorldRoute, state: RigState, patches: Patches, depths: dict[int, Floats]) -> Bools:
    """(F,) whether more than an arm goes through the world."""
    rig, pose = state.rig, state.pose
    arms = {bone for bone, limb in rig.limb_of.items() if not limb.sole}
    deep = [each for bone, each in depths.items() if bone not in arms]
    through = np.zeros(len(state), bool)
    if route.ground:
        deep.append(np.where(route.lying < 0.5, lack_of_room(pose, patches, route.ground), 0))
        for bone in (rig.roles.hips, rig.roles.head):
            path = pose.positions[bone][:, None]
            before = np.concatenate([path[:1], path[:-1]])
            through |= route.ground.walls.behind(before, path, path[:, 0, [2, 2]])[0][:, 0] > 0
    return np.any([through, *(each > DEEPEST * rig.centimetre for each in deep)], 0)


def refuse_if_blocked(route: WorldRoute, rig: Rig, expected: Expectations, fps: float) -> None:
    """Of the frames that are kept."""
    if (blocked := expected.get((Curve.BLOCKED, None), np.zeros(1)) > 0).any():
        if route.seat and not route.ground:
            told = f"'{rig.character.name}' does not fit on '{route.seat.name}' {_times(blocked, fps)}"
            raise RetargetError(f"{told}, and would go through it{advice(*LARGER_SEAT)}")
        meshes = " or ".join(f"'{each.name}'" for each in (route.ground, route.seat) if each)
        raise RetargetError(
            f"'{rig.character.name}' would go through a part of {meshes} that it can neither step over nor duck under "
            f"{_times(blocked, fps)}"
            + advice("move or turn the target so that its path goes past it", "leave that part out of the mesh")
        )


def refuse_if_out_of_reach(route: WorldRoute, rig: Rig, expected: Expectations, fps: float) -> None:
    """Of a ground or a seat. A take that keeps its place is meant to be met only as far as the body can."""
    name, ground, seat = rig.character.name, route.ground, route.seat
    gentler = advice("make it gentler there", "move or turn the target so that its path goes past that part")
    cases: list[tuple[tuple[Part, ...], str, str]] = (
        []
        if ground is None
        else [
            (parts, f"The {limbs} of '{name}' cannot reach '{ground.name}'", gentler)
            for limbs, parts in (("legs", FEET), ("arms", HANDS))
        ]
    )
    if seat:
        cases.append(((Part.SEAT,), f"'{name}' does not fit on '{seat.name}'", advice(*LARGER_SEAT)))
    for parts, told, remedy in () if route.keeps_place else cases:
        miss = _miss_of(parts, expected) / rig.centimetre
        if (lasting := -curves.bridge(-miss, LASTING_MISS, fps) > DEEPEST).any():
            raise RetargetError(f"{told} {_times(lasting, fps)}, and would miss it by {miss.max():.0f} cm{remedy}")


def _miss_of(parts: tuple[Part, ...], expected: Expectations) -> Floats:
    """(F,) the widest of their marks."""
    misses = curves_of(expected, Curve.OFF_MARK)
    return np.max([misses[part] for part in parts if part in misses] or [np.zeros(1)], 0)


def world_warnings(route: WorldRoute, rig: Rig, expected: Expectations, fps: float) -> Iterator[str]:
    """Of the frames that are kept."""
    name = rig.character.name
    for parts, told in (
        (FEET, f"The legs of '{name}' are too short for {'the stride' if route.keeps_place else 'the ground'}"),
        (HANDS, f"The arms of '{name}' cannot reach what the hands are on"),
    ):
        miss = _miss_of(parts, expected) / rig.centimetre
        if miss.max() > TOLD_MISS:
            where = f"{told} {_times(miss > TOLD_MISS, fps)}, and miss by up to {miss.max():.0f} cm"
            yield where + (advice("turn off {keep_place}", "lower {take_scale}") if route.keeps_place else ".")
    if route.has_seat and (Curve.MARKED, Part.SEAT) not in expected:
        yield "The source never sits still on anything above its floor, so the seat was not used."
    if route.seat and (unseated := expected.get((Curve.UNSEATED, None), np.zeros(1))).any():
        yield (
            f"'{route.seat.name}' has no level surface to sit on where the source sits {_times(unseated > 0, fps)}: "
            "move it there."
        )
    if route.seat and (askew := expected.get((Curve.ASKEW, None), np.zeros(1))).any():
        yield f"'{route.seat.name}' faces another way than the source sits {_times(askew > 0, fps)}: turn it."


def _times(flags: Bools, fps: float) -> str:
    runs = curves.runs(curves.bridge(flags * 1.0, BRIEF_GAP, fps) > 0)
    starts = [
        f"{run.start / fps:.1f}" + f" to {(run.stop - 1) / fps:.1f}" * (run.stop - run.start > BRIEF_GAP * fps)
        for run in runs
    ]
    more = f" and {len(starts) - MOST_TIMES} more times" if len(starts) > MOST_TIMES else ""
    return f"at {', '.join(starts[:MOST_TIMES])} s{more}"
