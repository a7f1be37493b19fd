"""Running a list of mappers: alone, or beside a retarget in rig space."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...character import Character, Motion, RetargetError
from ...character.build import Build, find_build
from ...character.rest import with_usable_rest
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, length
from ...rig_template.rig import Rig
from .kinds import Direct, Mapper
from .placing import heading_of, placement, scale_between, shared_frame
from .posed import Posed, at_rest, posed
from .proposals import any_named_alike, propose_for

STIRRING = 0.01  # radians or leg lengths: an extra bone that does less only rides


def map_motion(
    source: Character,
    motion: Motion,
    target: Character,
    mappers: Sequence[Mapper] | None = None,
    own: Motion | None = None,
) -> Motion:
    """The target's motion by these mappers, or by proposed ones. Bones that none moves play `own`, or stay at rest."""
    return mapped(find_build(with_usable_rest(source, motion)), motion, find_build(target), mappers, own, 1.0)


def mapped(
    theirs: Build, motion: Motion, ours: Build, mappers: Sequence[Mapper] | None, own: Motion | None, grounding: float
) -> Motion:
    """`grounding` is how firmly the target is kept on its floor, from 0 to 1."""
    if own is not None and own.positions.shape[:2] != (len(motion), len(ours.character.skeleton)):
        raise RetargetError(
            f"The own motion of '{ours.character.name}' does not fit: give it the clip's frames, of all its bones."
        )
    mappers = [each for each in (propose_for(theirs, ours) if mappers is None else mappers) if each.enabled]
    if not mappers:
        raise RetargetError(f"No mapper leads from '{theirs.character.name}' to '{ours.character.name}': add some.")
    source, target = posed(theirs, motion), posed(ours, own or at_rest(ours, len(motion), motion.fps))
    check(mappers, source, target)

    shared = shared_frame(mappers, source, target)
    scale = 1.0 if shared is not None else scale_between(theirs, ours)
    at_rest_turn = quat.multiply(ours.frame, quat.inverse(theirs.frame)) if shared is None else shared
    heading = quat.multiply(heading_of(ours), quat.inverse(heading_of(theirs))) if shared is None else shared
    seen = source._seen(at_rest_turn, heading, scale)
    for mapper in _in_order(mappers, target):
        with _naming(mapper):
            mapper.apply(seen, target)

    carriers = [each.target[0] for each in mappers if isinstance(each, Direct) and each.translate]
    if shared is None and (top := next((bone for bone in carriers if ours.hips in target._below(bone)), None)):
        target._move(top, target.position(top) + placement(source, target, heading, scale, grounding, motion.fps))
    return target._motion(motion.fps)


def beside_the_rig(theirs: Rig, motion: Motion, ours: Rig, result: Motion, mappers: Sequence[Mapper] | None) -> Motion:
    """Extra bones follow as seen from the part that carries them. Those that only ride in the source are left alone."""
    if mappers is None and not any_named_alike(theirs.character, _stirring(theirs, motion), ours.character):
        return result
    builds = find_build(theirs.character), find_build(ours.character)
    mappers = [
        each for each in (propose_for(*builds, extras_only=True) if mappers is None else mappers) if each.enabled
    ]
    if not mappers:
        return result
    source, target, stirring = (
        posed(builds[0], motion),
        posed(builds[1], result),
        _stirring(theirs, motion, riders_only=False),
    )
    check(mappers, source, target)
    for mapper in _in_order(mappers, target):
        with _naming(mapper):
            if stirring & set(source._below(mapper.source[0])):
                (rest, now), (our_rest, our_now) = (
                    _carrier(theirs, source, mapper.source[0]),
                    _carrier(ours, target, mapper.target[0]),
                )
                turns = quat.multiply(our_rest, quat.inverse(rest)), quat.multiply(our_now, quat.inverse(now))
                mapper.apply(source._seen(*turns, ours.root.scale / theirs.root.scale), target)
    return target._motion(motion.fps)


def check(mappers: Sequence[Mapper], source: Posed, target: Posed) -> None:
    for mapper in mappers:
        with _naming(mapper):
            for bones, side in ((mapper.source, source), (mapper.target, target)):
                if not bones or len(bones) != len(mapper.slots or bones):
                    raise RetargetError(f"it needs {len(mapper.slots) or 'one or more'} on each side, not {len(bones)}")
                for bone in bones:
                    side._index(bone)


@contextmanager
def _naming(mapper: Mapper) -> Iterator[None]:
    try:
        yield
    except RetargetError as error:
        raise RetargetError(f"The {mapper} cannot work, as {error}: mend it, or switch it off.") from error


def _in_order(mappers: Sequence[Mapper], target: Posed) -> list[Mapper]:
    return sorted(mappers, key=lambda mapper: target._depth(mapper.target[0]))


def _stirring(rig: Rig, motion: Motion, riders_only: bool = True) -> set[int]:
    """The bones that move against their parents."""
    skeleton, found = rig.character.skeleton, set()
    looks = slice(None, None, max(1, len(motion) // 500))
    for bone, carrier in enumerate(rig.carriers[: len(skeleton)].tolist()):
        if carrier >= 0 and carrier != bone:
            turn, own = (
                quat.multiply(motion.rotations[looks, each], quat.inverse(skeleton.rotations[each]))
                for each in (carrier, bone)
            )
            offset = quat.unrotate(turn, motion.positions[looks, bone] - motion.positions[looks, carrier])
            shift = length(offset - (skeleton.positions[bone] - skeleton.positions[carrier])) / rig.root.scale
            found |= {bone} if max(shift.max(), quat.angle(quat.relative(turn, own)).max()) > STIRRING else set()
        elif not riders_only:
            found.add(bone)
    return found


def _carrier(rig: Rig, side: Posed, bone: str) -> tuple[Floats, Floats]:
    """The anatomical frame in the world, at rest and over the clip, of the driven bone that this one hangs from."""
    skeleton, parent = rig.character.skeleton, side._build.parents[side._index(bone)]
    carrier = int(rig.carriers[parent]) if parent >= 0 else -1
    while carrier >= 0 and carrier not in rig.frames:
        carrier = side._build.parents[carrier]
    if carrier < 0:
        return rig.root.rotation, rig.root.rotation
    frame = quat.multiply(rig.root.rotation, rig.frames[carrier])
    return frame, quat.multiply(side.turn(skeleton.names[carrier]), frame)
