"""Any skeleton as a walker, which stands as it rests."""

from dataclasses import replace

import numpy as np

from ...character import Character, Skin
from ...character.anatomy import Anatomy, creature_anatomy
from ...character.model import main_bones
from ...character.roles.hierarchy import anatomical_tree
from ...character.roles.tree import LEAST_SKIN, Tree
from ...geometry import quaternions as quat
from ...geometry.vectors import Floats, Ints, Z, length
from ...rig_template.rig import Root
from .appendages import find_arms, find_tails, hung_from_their_ends, line_to_head
from .front import SURE_OF_ITS_FRONT, forwardness
from .legs import find_legs
from .walker import Hierarchy, Leg, Walker
from .wings import find_wings

AT_THE_FOOT = 0.1  # leg lengths: a helper bone this near to a foot's joint is its IK goal


def creature_walker(character: Character, unit: float) -> Walker | None:
    """None if it has no pair of legs."""
    tree = anatomical_tree(character, {})
    if len(tree.parents) < 3 or not tree.size:
        return None
    anatomy = creature_anatomy(character, tree)
    walker = _facing(anatomy, tree, anatomy.frame, unit)
    if not walker:
        return None
    if (evidence := forwardness(walker, tree)) < 0:
        walker = _facing(anatomy, tree, quat.multiply(quat.about(Z, np.pi), anatomy.frame), unit)
    if walker and abs(evidence) < SURE_OF_ITS_FRONT:
        doubt = f"Both ends of '{character.name}' are alike. If it walks backwards, put 'head' in its head bone's name."
        return replace(walker, doubts=(doubt,))
    return walker


def _facing(anatomy: Anatomy, tree: Tree, frame: Floats, unit: float) -> Walker | None:
    skeleton, own = anatomy.character.skeleton, tree.below(-1)[1:]
    skin = anatomy.character.skin if tree.skinned and anatomy.character.skin else _stand_in_skin(anatomy, tree)
    points = np.vstack([skeleton.positions[own], anatomy.ends[own]])
    middle = points[points[:, 2] <= np.median(points[:, 2])].mean(0)  # a head may be turned aside
    space = Root(np.append(middle[:2], skin.vertices[:, 2].min()), frame, 1 / unit)
    joints, ends = space.from_world(skeleton.positions), space.from_world(anatomy.ends)
    skin = replace(skin, vertices=space.from_world(skin.vertices))
    lows = np.full(len(skeleton), np.inf)
    np.minimum.at(lows, main_bones(skin), skin.vertices[:, 2])
    lows = np.where(np.isfinite(lows), lows, joints[:, 2])
    if not (legs := find_legs(tree, skeleton.names, joints, ends, lows)):
        return None
    hips = _top_of_body(tree, legs, joints)
    parents = np.array([anatomy.parents[bone] for bone in range(len(skeleton))])
    trunk = line_to_head(tree, hips, legs, joints, ends)
    bones = hung_from_their_ends(Hierarchy(_with_goals_on_feet(parents, joints, tree, legs), joints), ends, trunk)
    to_heads = joints - bones.joints
    ends = np.where(to_heads.any(1, keepdims=True), joints, ends)
    own = tree.below(hips)
    tails, standing = find_tails(bones, own, ends, trunk, legs), quat.identity(len(skeleton))
    walker = Walker(anatomy, space, bones, standing, skin, tuple(own), hips, trunk, tails, tuple(legs), (), False)
    wings = tuple(find_wings(walker, tree, ends))
    winged = set(bones.below(*(next(iter(wing)) for wing in wings)))
    arms = tuple(arm for arm in find_arms(tree, trunk, legs, joints, ends) if arm.upper not in winged)
    return replace(walker, arms=arms, wings=wings, to_heads=to_heads)


def _stand_in_skin(anatomy: Anatomy, tree: Tree) -> Skin:
    """A point at both ends of each bone."""
    bones = [bone for bone in tree.parents if tree.parents[bone] >= 0]
    solid = [bone for bone in bones if not tree.hints[bone].tip]
    points = np.vstack([anatomy.character.skeleton.positions[bones], anatomy.ends[solid]])
    return Skin(points, np.zeros((0, 3), int), np.array(bones + solid)[:, None], np.ones((len(points), 1)))


def _top_of_body(tree: Tree, legs: list[Leg], joints: Floats) -> int:
    """The bone that carries all the legs and all the skin. Without skin, all but a root bone is the body."""
    top = legs[0].bones[0]
    for bone in [*(leg.bones[0] for leg in legs), *(b for b in tree.parents if tree.skin_shares[b] > 1e6 * LEAST_SKIN)]:
        top = tree.common_ancestor(top, bone)
    while not tree.skinned and (above := tree.parents[top]) >= 0 and joints[above, 2] > joints[top, 2] / 2:
        top = above
    return top


def _with_goals_on_feet(parents: Ints, joints: Floats, tree: Tree, legs: list[Leg]) -> Ints:
    """A helper bone at a foot goes with it, so that any IK constraint that aims at it agrees with the keys."""
    parents, carrying = parents.copy(), set()
    for bone in tree.parents:
        while bone >= 0 and bone not in carrying:
            carrying.add(bone)
            bone = int(parents[bone])
    in_legs = {bone for leg in legs for bone in tree.below(leg.bones[0])}
    for bone in (bone for bone in range(len(parents)) if bone not in carrying and parents[bone] not in in_legs):
        leg = min(legs, key=lambda leg: float(length(leg.joints[-1] - joints[bone])))
        if length(leg.joints[-1] - joints[bone]) < AT_THE_FOOT * leg.length:
            parents[bone] = leg.foot if leg.foot >= 0 else leg.bones[-1]
    return parents
