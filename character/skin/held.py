"""Props that are skinned, as game packs save a sword: weighted to a hand, or to a bone of its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ...geometry import quaternions as quat
from ...geometry.transforms import composed
from ...geometry.vectors import Bools, Floats, Ints, length
from ..clip import Clip, Property
from ..errors import RetargetError
from ..model import Character, Skin
from ..props import ON_THE_HAND, Prop, SkinPiece, hands_of, upper_arm_length
from ..roles.biped import Roles, find_roles
from .skins import bound_vertices

NO_INFLUENCE = 0.01
MOVES_BY_ITSELF, AT_THE_WRIST = 0.5, 0.1  # lengths of the upper arm


class LoosePieces(NamedTuple):
    """The pieces of a skin that no bone of the body bends, and that are joined to none that one does."""

    roles: Roles
    groups: Ints  # (V,) for their vertices the hand, or else the highest bone of their own; -1 for the others
    rigid_hands: bool  # its hands are such pieces too


_found: WeakKeyDictionary[Character, LoosePieces | None] = WeakKeyDictionary()  # the clips of a file share them


def skinned_objects(clip: Clip, read_meshes: Callable[[], Sequence[tuple[str, Skin]]]) -> list[tuple[Prop, int, bool]]:
    """As `within_grasp` takes them. The skin was joined from those named meshes.

    Those of one name are one mesh. Those without a name are not skinned, and are left to the readers of objects.
    """
    pieces = _loose_pieces(clip.character)
    if pieces is None:
        return []
    hands, tops = hands_of(pieces.roles), np.unique(pieces.groups[pieces.groups >= 0]).tolist()
    if not (tops := [top for top in tops if top in hands or _moves_by_itself(clip, pieces.roles, top)]):
        return []
    objects = []
    for name, in_skin in _by_mesh(read_meshes()):
        groups = np.append(pieces.groups, -1)[in_skin]
        for top in (top for top in tops if (groups == top).any()):
            own, is_whole = np.flatnonzero(groups == top), bool((groups[in_skin >= 0] == top).all())
            piece = _piece(clip.character, name, own, in_skin[own])
            on_hand = top in hands and _is_below(clip.character, piece.bone, top)
            is_skin = on_hand and (pieces.rigid_hands or (piece.bone == top and not is_whole))
            label = name if is_whole else f"{name} at {clip.character.skeleton.names[piece.bone]}"
            objects.append((_prop(clip, piece, label), piece.bone, is_skin))
    return objects


def empty_handed(character: Character, roles: Roles) -> Skin | None:
    """Its skin, with no weight on what its hands hold."""
    if character.skin is None or not (held := _held_vertices(character, roles)).any():
        return character.skin
    return replace(character.skin, weights=character.skin.weights * ~held[:, None])


def _held_vertices(character: Character, roles: Roles) -> Bools:
    """(V,) those of its skin that are in a hand, and not of it as a glove or a robot's finger is."""
    assert character.skin
    held, pieces = np.zeros(len(character.skin.vertices), bool), _find_pieces(character, character.skin, roles)
    for hand in hands_of(roles):
        if pieces and (own := pieces.groups == hand).any():
            offsets = character.skin.vertices[own] - character.skeleton.positions[hand]
            is_snug = length(offsets).max() < ON_THE_HAND * upper_arm_length(character, roles)
            is_round_wrist = (offsets.min(0) < 0).all() and (offsets.max(0) > 0).all()
            held[own] = not (is_snug and (pieces.rigid_hands or is_round_wrist))
    return held


def has_its_own(target: Character, source: Character, prop: Prop) -> bool:
    """Whether a skinned prop would be a second one in that hand of the target, or on its bone of that name."""
    if not (prop.piece and (own := _loose_pieces(source)) and (theirs := _loose_pieces(target))):
        return False
    top, hands = int(own.groups[prop.piece.in_skin[0]]), hands_of(own.roles)
    if top in hands:
        return bool(
            _held_vertices(target, theirs.roles)[theirs.groups == hands_of(theirs.roles)[hands.index(top)]].any()
        )
    return source.skeleton.names[top] in {target.skeleton.names[bone] for bone in set(theirs.groups) - {-1}}


def _by_mesh(meshes: Sequence[tuple[str, Skin]]) -> Iterator[tuple[str, Ints]]:
    """Where each vertex of each is in the joined skin, or -1."""
    places: dict[str, list[Ints]] = {}
    count = 0
    for name, mesh in meshes:
        bound = bound_vertices(mesh)
        places.setdefault(name, []).append(np.where(bound, count + np.cumsum(bound) - 1, -1))
        count += bound.sum()
    return ((name, np.concatenate(own)) for name, own in places.items() if name)


def _piece(character: Character, mesh: str, vertices: Ints, in_skin: Ints) -> SkinPiece:
    skin, skeleton = character.skin, character.skeleton
    assert skin
    bone = int(np.bincount(skin.bones[in_skin, 0]).argmax())
    places = quat.unrotate(skeleton.rotations[bone], skin.vertices[in_skin] - skeleton.positions[bone])
    return SkinPiece(mesh, vertices, in_skin, bone, places)


def _prop(clip: Clip, piece: SkinPiece, name: str) -> Prop:
    """It goes rigidly with its bone."""
    skin, skeleton, motion, bone = clip.character.skin, clip.character.skeleton, clip.motion, piece.bone
    assert skin
    number = np.full(len(skin.vertices), -1)
    number[piece.in_skin] = np.arange(len(piece.places))
    triangles = number[skin.triangles[(number[skin.triangles] >= 0).all(1)]]
    scales = clip.properties.get(Property("scale", skeleton.names[bone]), np.ones(3))
    matrices = composed(motion.positions[:, bone], motion.rotations[:, bone], scales)
    return replace(Prop.from_mesh(name, piece.places, triangles, matrices), piece=piece)


def _moves_by_itself(clip: Clip, roles: Roles, bone: int) -> bool:
    """A pouch or a skirt stays where it hangs. A prop's bone that is no hand's child has to go where the hand does."""
    motion, parent = clip.motion, int(clip.character.skeleton.parents[bone])
    places = motion.positions[:, bone]
    if parent >= 0 and _is_below(clip.character, parent, roles.hips):
        places = quat.unrotate(motion.rotations[:, parent], places - motion.positions[:, parent])
        return bool(np.ptp(places, axis=0).max() > MOVES_BY_ITSELF * upper_arm_length(clip.character, roles))
    return True


def _is_below(character: Character, bone: int, top: int) -> bool:
    while bone >= 0 and bone != top:
        bone = int(character.skeleton.parents[bone])
    return bone == top


def _loose_pieces(character: Character) -> LoosePieces | None:
    if character not in _found:
        _found[character] = None
        with suppress(RetargetError):  # what is no biped has no hands
            if character.skin:
                _found[character] = _find_pieces(character, character.skin, find_roles(character))
    return _found[character]


def _find_pieces(character: Character, skin: Skin, roles: Roles) -> LoosePieces | None:
    of_bone = _groups_of_bones(character, roles)[skin.bones]
    is_rigid = ((of_bone == of_bone[:, :1]) | (skin.weights < NO_INFLUENCE)).all(1)
    groups = np.where(is_rigid, of_bone[:, 0], -1)
    loose = _not_joined(skin, groups >= 0)
    # A hand may be a rigid piece itself: then it is the one at the wrist.
    at_wrists = [_nearest(skin, of_bone[:, 0] == hand, character.skeleton.positions[hand]) for hand in hands_of(roles)]
    at_wrists = [each for each in at_wrists if each >= 0 and loose[each]]
    if at_wrists:
        loose[at_wrists] = False
        loose = _not_joined(skin, loose, among=groups >= 0)
    return LoosePieces(roles, np.where(loose, groups, -1), bool(at_wrists)) if loose.any() else None


def _groups_of_bones(character: Character, roles: Roles) -> Ints:
    """(J,) a hand for itself and for what hangs from it, -1 for the body's other bones, and else the highest."""
    # An arm without a hand bone has none: nothing tells what it holds from the parts of its forearm.
    parents, hands = character.skeleton.parents, [arm.end for arm in roles.arms]
    joints, near = character.skeleton.positions, AT_THE_WRIST * upper_arm_length(character, roles)
    beside_hands = {
        bone: hand
        for arm, hand in zip(roles.arms, hands, strict=True)
        for bone, leader in roles.followers.items()
        if leader == hand or (hand >= 0 and leader == arm.lower and length(joints[bone] - joints[hand]) < near)
    }
    body = {roles.hips, *roles.spine, *roles.neck, roles.head, *roles.followers.keys() - beside_hands.keys()}
    for limb in roles.arms + roles.legs:
        body |= {limb.upper, limb.lower, limb.end, *limb.upper_twists, *limb.lower_twists, *limb.digits}
    groups = np.arange(len(parents))
    for bone in reversed(range(len(parents))):
        if bone in body:
            body.add(int(parents[bone]))
    for bone, parent in enumerate(parents.tolist()):
        if bone in body:
            groups[bone] = bone if bone in hands else -1
        elif bone in beside_hands:
            groups[bone] = beside_hands[bone]
        elif parent >= 0 and (groups[parent] >= 0 or parent == roles.head):
            groups[bone] = groups[parent]
    return groups


def _nearest(skin: Skin, among: Bools, point: Floats) -> int:
    vertices = np.flatnonzero(among)
    return int(vertices[length(skin.vertices[vertices] - point).argmin()]) if len(vertices) else -1


def _not_joined(skin: Skin, flags: Bools, among: Bools | None = None) -> Bools:
    """The flagged vertices that no edges join to an unflagged one. Those `among` that coincide, at a seam, are one."""
    chosen = np.flatnonzero(flags if among is None else among)
    _, same = np.unique(skin.vertices[chosen].astype("f4"), axis=0, return_inverse=True)
    welded = np.full(len(flags), len(chosen))  # all others are one
    welded[chosen] = same.ravel()
    joined = np.zeros(len(chosen) + 1, bool)
    joined[welded[~flags]] = True
    faces = welded[skin.triangles[flags[skin.triangles].any(1)]]
    while (reached := joined[faces].any(1)).any():
        joined[faces[reached]] = True
        faces = faces[~reached]
    return flags & ~joined[welded]
