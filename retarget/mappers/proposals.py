"""Proposing mappers between two skeletons, from their builds and their names."""

import re
from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...character import Character
from ...character.build import Branch, Build, find_build
from ...character.names import Hint, read_names
from ...character.roles import bones_by_role
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, length
from .kinds import Chain, Direct, Mapper

UNLIKE = 2.0  # the cost of pairing two limbs above which they are left alone
Bones = tuple[int, ...]


def propose(source: Character, target: Character) -> list[Mapper]:
    """Mappers for the whole skeleton."""
    return propose_for(find_build(source), find_build(target))


def propose_for(theirs: Build, ours: Build, extras_only: bool = False) -> list[Mapper]:
    """With `extras_only`, for what a humanoid's roles leave over."""
    mappers = [] if extras_only else list(_for_the_body(theirs, ours))
    taken = [
        _taken(build, [getattr(each, side) for each in mappers])
        for build, side in ((theirs, "source"), (ours, "target"))
    ]
    return mappers + list(_by_names(theirs, ours, *taken))


def _for_the_body(theirs: Build, ours: Build) -> Iterator[Mapper]:
    def alike(a: Bones, b: Bones, align: bool) -> Iterator[Mapper]:
        source, target = _names(theirs, a), _names(ours, b)
        if len(a) == len(b):
            yield from (Direct((a,), (b,), align=align) for a, b in zip(source, target, strict=True))
        elif a and len(b) == 1 and not align:
            yield Direct(source[-1:], target, align=False)
        elif a and b:
            yield Chain(_ends(source), _ends(target), align=align, spread=len(b) > 1)

    def one(a: int, b: int) -> Iterator[Mapper]:
        return alike((a,), (b,), False) if min(a, b) >= 0 else iter(())

    yield Direct(_names(theirs, (theirs.hips,)), _names(ours, (ours.hips,)), align=False, translate=True)
    yield from alike(theirs.spine, ours.spine, False)
    yield from alike(theirs.neck, ours.neck, False)
    yield from one(theirs.head, ours.head)
    yield from alike(theirs.tail, ours.tail, True)
    for a, b in _paired_limbs(theirs, ours):
        yield from alike(a.bones, b.bones, True)
        yield from one(a.end, b.end) if a.stands else alike((a.end,), (b.end,), True) if min(a.end, b.end) >= 0 else ()
    if theirs.roles and ours.roles:
        roles = bones_by_role(theirs.roles), bones_by_role(ours.roles)
        for role in (role for role in roles[0] if role.startswith(("shoulder", "toe"))):
            yield from alike(roles[0][role][:1], roles[1][role][:1], False)
        for their_arm, our_arm in zip(theirs.roles.arms, ours.roles.arms, strict=True):
            for finger in (
                each for each in our_arm.fingers if each in their_arm.fingers and len(their_arm.fingers) > 2
            ):
                yield from alike(their_arm.fingers[finger], our_arm.fingers[finger], True)


def _paired_limbs(theirs: Build, ours: Build) -> Iterator[tuple[Branch, Branch]]:
    """By side, by whether they stand, by where they start along the body, and by name."""
    (their_places, their_stems), (our_places, our_stems) = _marks(theirs), _marks(ours)
    costs = np.array(
        [
            [
                10 * (a.side != b.side) + 1.5 * (a.stands != b.stands) + abs(here - there) - 0.5 * (stem == other != "")
                for b, there, other in zip(ours.limbs, our_places, our_stems, strict=True)
            ]
            for a, here, stem in zip(theirs.limbs, their_places, their_stems, strict=True)
        ]
    ).reshape(len(theirs.limbs), len(ours.limbs))
    for i, j in zip(*linear_sum_assignment(costs), strict=True):
        if costs[i, j] < UNLIKE:
            yield theirs.limbs[i], ours.limbs[j]


def _marks(build: Build) -> tuple[Floats, list[str]]:
    """For each limb: how far from the hips it starts, from 0 to 1, and its first bone's plain name."""
    skeleton, roots = build.character.skeleton, [limb.bones[0] for limb in build.limbs]
    offsets = quat.unrotate(build.frame, skeleton.positions[roots] - build.pivot) * [0, 1, 1]
    hints = read_names(skeleton.names)
    return length(offsets) / max(length(offsets).max(initial=0), 1e-12), [hints[root].stem for root in roots]


def _taken(build: Build, listed: list[tuple[str, ...]]) -> set[int]:
    """The bones that are spoken for, with all that lie above them, and a biped's twist bones."""
    bones = [build.character.skeleton.index(name) for names in listed for name in names]
    if build.roles:
        bones += [bone for each in bones_by_role(build.roles).values() for bone in each]
        bones += [
            bone for limb in build.roles.legs + build.roles.arms for bone in limb.upper_twists + limb.lower_twists
        ]
    real, taken = build.character.skeleton.parents, set()
    while bones:
        if (bone := bones.pop()) >= 0 and bone not in taken:
            taken.add(bone)
            bones += [build.parents[bone], int(real[bone])]
    return taken


def _by_names(theirs: Build, ours: Build, their_taken: set[int], our_taken: set[int]) -> Iterator[Mapper]:
    """Runs of bones that are called alike, such as `Tail1..4` and `tail_01..07`."""
    their_runs, our_runs = _runs(theirs, their_taken), _runs(ours, our_taken)
    for key in (key for key in our_runs if key in their_runs):
        for a, b in zip(their_runs[key], our_runs[key], strict=False):
            source, target = _names(theirs, a), _names(ours, b)
            if len(a) == len(b) == 1:
                yield Direct(
                    source, target, align=False, translate=bool(re.search("weapon|prop|sword|shield|slot", key[0]))
                )
            else:
                yield Chain(_ends(source), _ends(target), spread=True, align=len(a) > 2 and len(b) > 2)


def _runs(build: Build, taken: set[int]) -> dict[tuple[str, str], list[Bones]]:
    """By plain name and side. Bones that only help the skin, mark an end or have no telling name are left out."""
    names = build.character.skeleton.names
    hints = read_names(names)
    runs: dict[tuple[str, str], list[Bones]] = {}
    for bone in sorted(set(range(len(names))) - taken, key=lambda each: (_depth(build, each), names[each])):
        hint = hints[bone]
        if not _is_extra(hint):
            continue
        alike: list[Bones] = runs.setdefault((hint.stem, hint.side), [])
        longer = [i for i, run in enumerate(alike) if run[-1] == build.parents[bone]]
        if longer:
            alike[longer[0]] += (bone,)
        else:
            alike.append((bone,))
    return runs


def _is_extra(hint: Hint) -> bool:
    nameless = hint.stem in ("", "bone", "joint", "node")
    return not (nameless or hint.tip or hint.control or hint.helper or hint.roles - {"other", "prop"})


def any_named_alike(source: Character, bones: set[int], target: Character) -> bool:
    """Whether some of these bones could be proposed as extras. It is far quicker than proposing."""
    theirs = read_names(source.skeleton.names) if bones else []
    stems = {theirs[bone].stem for bone in bones if _is_extra(theirs[bone])}
    return bool(stems) and any(hint.stem in stems for hint in read_names(target.skeleton.names))


def _depth(build: Build, bone: int) -> int:
    depth = 0
    while (bone := build.parents[bone]) >= 0:
        depth += 1
    return depth


def _names(build: Build, bones: Bones) -> tuple[str, ...]:
    return tuple(build.character.skeleton.names[bone] for bone in bones)


def _ends(names: tuple[str, ...]) -> tuple[str, ...]:
    return names[:1] + names[1:][-1:]
