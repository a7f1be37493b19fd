"""A motion's controls and contacts as a `Take`, and a take's contacts held again."""

from dataclasses import replace

import numpy as np

from ..character import Motion
from ..geometry import curves
from ..geometry import quaternions as quat
from ..geometry.vectors import Bools, Floats, Z, ramp
from ..retarget.contact_solve import hold_contacts
from ..retarget.contacts import SETTLING, Contact, Contacts, find_contacts
from ..retarget.floor import find_floor
from ..retarget.scope import Scope
from ..rig_template.controls import OFFSETS, Controls, translate
from ..rig_template.figure import Figure, figure_of
from ..rig_template.limbs import Reach
from ..rig_template.pose import Pose
from ..rig_template.probes import part_of
from .performer import Performer, controls_of
from .takes import Table, Take, merge

ENDS = ("foot.L", "foot.R", "hand.L", "hand.R")
FLOOR = "floor"  # the channel of its height
AGREED = (0.2, 0.8)  # of a mixed contact: from where it lets go to where it holds in full
LANDED = (0.2, 0.55)  # it is on the floor sooner, so that a foot is never held still above it


def take_of(performer: Performer, pose: Pose, fps: float) -> Take:
    """Of a pose without cuts."""
    rig, floor = performer.rig, find_floor(pose, performer.patches, fps)
    height = floor.level + floor.drift
    figure = figure_of(rig, translate(controls_of(pose, fps), -Z * height[:, None]))
    take = _with_figure(Take({}, {}, {FLOOR: height}, {}, {}), figure)
    for bone in performer.loose:
        take.places[f"loose/{bone}"], take.turns[f"loose/{bone}"] = pose.positions[bone], pose.turns[bone]

    contacts = find_contacts(figure.with_digits(), performer.patches, fps, 0.0)
    take.amounts.update({f"deepest/{name}": depth for name, depth in contacts.deepest.items()})
    for kind, part in _contact_names(performer):
        _add_contact(take, f"{kind}/{part}/", getattr(contacts, kind).get(part))
    for name, patch in performer.patches.items():
        if (part := part_of(name)) and part not in contacts.floor:
            height = patch.lowest_height(figure.with_digits(part.startswith("hand")))
            take.amounts[f"floor/{part}/height"] = np.minimum(take.amounts[f"floor/{part}/height"], height)
    return take


def planted(take: Take, part: str) -> Floats:
    """(F,) from 0 to 1."""
    return np.clip(take.amounts.get(f"floor/{part}/planted", np.zeros(len(take))), 0, 1)


def holding(take: Take) -> Table:
    """By part, (F,) how firmly it is held, on the floor or by a grip."""
    floor, grips = (
        {
            name.removesuffix("/planted"): at
            for name, at in _under(take.amounts, kind).items()
            if name.endswith("/planted")
        }
        for kind in ("floor/", "grips/")
    )
    return {part: np.maximum(values, grips.get(part, 0)) for part, values in floor.items()}


def closed_contacts(take: Take, fps: float) -> Table:
    """The contacts' channels for a cycle. They keep their own frames; heights are made to meet near the seam."""
    closed = {name: values for name, values in take.amounts.items() if name.startswith(("floor/", "grips/"))}
    for prefix in [name.removesuffix("height") for name in closed if name.endswith("/height")]:
        height, resting = closed[prefix + "height"], np.clip(closed[prefix + "resting"], 0, 1)
        at_seam = np.minimum.accumulate(resting > 0.1) | np.minimum.accumulate(resting[::-1] > 0.1)[::-1]
        give, wanted, weights = 1.001 - resting[[0, -1]], np.zeros(len(take)), 1 + 1e3 * resting * ~at_seam
        wanted[[0, -1]], weights[[0, -1]] = (height[-1] - height[0]) * give / give.sum() * [1, -1], 1e8
        change = curves.fit_curve(wanted, weights, 0.0, (2 * SETTLING) ** 2, fps)
        closed[prefix + "height"], closed[prefix + "rest"] = height + change, closed[prefix + "rest"] + resting * change
    return closed


def motion_of_take(performer: Performer, take: Take, fps: float) -> Motion:
    controls = translate(_figure(performer, take).controls, Z * take.amounts[FLOOR][:, None])
    shifts, turns = controls.positions[OFFSETS].copy(), controls.rotations[OFFSETS].copy()
    for bone in performer.loose:
        shifts[:, bone] = take.places[f"loose/{bone}"] - performer.rig.rest[bone]
        turns[:, bone] = take.turns[f"loose/{bone}"]
    return performer.motion(controls | Controls({OFFSETS: shifts}, {OFFSETS: turns}), fps)


def held(performer: Performer, take: Take, fps: float, free: Bools | None = None) -> Take:
    """The take with the slide, float and sinking that mixing added taken out again, on all or the `free` frames."""
    tables: dict[str, dict[str, Contact]] = {"floor": {}, "grips": {}}
    for kind, part in _contact_names(performer):
        contact = _contact(take, f"{kind}/{part}/")
        if part.startswith("foot") or max(contact.planted.max(), contact.near.max()) > 0.01:
            tables[kind][part] = contact
    deepest = {name: take.amounts[f"deepest/{name}"] for name in performer.patches}
    contacts = Contacts(tables["floor"], tables["grips"], np.zeros(len(take)), deepest)
    free = np.ones(len(take), bool) if free is None else free
    figure = hold_contacts(_figure(performer, take), performer.patches, contacts, fps, 1.0, Scope(free))
    chosen = np.arange(len(take)) + len(take) * free
    return merge([take, _with_figure(take, figure)], lambda *both: np.concatenate(both)[chosen])


def _with_figure(take: Take, figure: Figure) -> Take:
    """Limbs are kept in polar form: a mix of two straight arms is a straight arm."""
    rig, controls = figure.rig, figure.turns
    turns = {name: controls.rotations[name] for name in ("hips", *(limb.control for limb in rig.limbs))}
    joints = {name: values for name, values in controls.rotations.items() if name not in turns}
    # Twists wrap round, so they are kept as rotations.
    joints |= {f"twist/{name}": quat.about(Z, at) for name, at in controls.scalars.items() if name.endswith(".detail")}
    amounts = {f"scalar/{name}": at for name, at in controls.scalars.items() if not name.endswith(".detail")}
    amounts[OFFSETS] = controls.positions[OFFSETS]
    places = {"hips": controls.positions["hips"]}
    for limb in rig.limbs:
        reach = figure.reaches[limb.control]
        turns[limb.pole], amounts[limb.pole], places[limb.control] = reach.frame, reach.bend, figure.end_of(limb)
    return replace(
        take, places=take.places | places, amounts=take.amounts | amounts, turns=take.turns | turns, joints=joints
    )


def _figure(performer: Performer, take: Take) -> Figure:
    limbs = performer.rig.limbs
    rotations = {name: values for name, values in take.joints.items() if "/" not in name}
    rotations |= {name: take.turns[name] for name in ("hips", *(limb.control for limb in limbs))}
    twists = {name: quat.twist_angle(turn, Z) for name, turn in _under(take.joints, "twist/").items()}
    positions = {"hips": take.places["hips"], OFFSETS: take.amounts[OFFSETS]}
    reaches = {each.control: Reach(take.turns[each.pole], np.clip(take.amounts[each.pole], 0, np.pi)) for each in limbs}
    return Figure(performer.rig, Controls(positions, rotations, twists | _under(take.amounts, "scalar/")), reaches)


def _under(table: Table, prefix: str) -> Table:
    return {name.removeprefix(prefix): values for name, values in table.items() if name.startswith(prefix)}


def _contact_names(performer: Performer) -> list[tuple[str, str]]:
    parts = dict.fromkeys(filter(None, map(part_of, performer.patches)))
    return [("floor", part) for part in parts] + [("grips", arm.control) for arm in performer.rig.arms]


def _add_contact(take: Take, prefix: str, contact: Contact | None) -> None:
    """Steps and heights are weighted by the hold, so that in a mix only the clips that hold have a say in them."""
    count = len(take)
    if contact is None:
        amounts = dict.fromkeys(("planted", "resting", "near", "holds", "rest"), np.zeros(count))
        amounts["height"], steps = np.full(count, np.inf if prefix.startswith("floor") else 0.0), np.zeros((count, 3))
    else:
        amounts = {name: getattr(contact, name) for name in ("planted", "resting", "near", "height")}
        amounts |= {"holds": np.append(contact.holds, contact.holds[-1]), "rest": contact.resting * contact.height}
        steps = np.vstack([contact.steps, contact.steps[-1]]) * amounts["holds"][:, None]
    take.amounts.update({prefix + name: values for name, values in amounts.items()})
    take.arrows[prefix] = steps


def _contact(take: Take, prefix: str) -> Contact:
    own = _under(take.amounts, prefix)
    planted, holds, resting = ramp(own["planted"], *AGREED), ramp(own["holds"], *AGREED), ramp(own["resting"], *LANDED)
    height = own["height"] + resting * (own["rest"] / np.maximum(own["resting"], AGREED[0]) - own["height"])
    steps = (take.arrows[prefix] / np.maximum(own["holds"], AGREED[0])[:, None])[:-1]
    near, zeros = np.clip(own["near"], resting, 1), np.zeros(len(take))
    place = np.zeros((len(take), 2))
    return Contact(planted, resting, near, height, place, zeros, steps, holds[:-1], holds[:-1], zeros[:-1])
