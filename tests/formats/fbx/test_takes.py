"""Many clips as the takes of one FBX file, with the target's own, without meshes, and with fewer keys."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from rigspace.character.clip import Property
from rigspace.editing.key_reduction import even_allowance
from rigspace.formats.fbx.takes.length import stated_seconds
from rigspace.formats.fbx.writing import add_fbx_animations
from rigspace.formats.options import ReadOptions, WriteOptions
from rigspace.scene.files.opening import list_clips, open_character
from rigspace.scene.read.armatures import read_skeleton
from rigspace.scene.write.rigs.bones import add_root_bone

from support.files.fbx_files import (
    IMPORTERS,
    Builder,
    Node,
    body,
    child,
    matrix,
    objects_of,
    parents_of,
    played_matrices,
    properties_of,
    section,
    skeleton_of,
    takes_of,
    tumbling,
)

SECOND = 46_186_158_000
RAMP = np.linspace(0, 1, 12)[:, None]


@pytest.fixture
def target(tmp_path):
    """Only its skin states where the hand was bound."""
    file = Builder([*body(), Node("Face", None, subclass="Mesh")])
    mesh = file.add_triangle(file.models[-1], shape="Smile")
    file.add_skin(mesh, file.models[3], matrix((55, 140, 9)))
    file.add_material(file.models[-1], "Paint", "paint.png", "paint.png", content=b"pixels")
    return file.write(tmp_path / "target.fbx")


def written(target, animations, **options):
    output = target.with_name(f"{target.stem}_out.fbx")
    return output, add_fbx_animations(target, animations, output, WriteOptions(**options))


def clips_of(path):
    return {unread.name: unread.read() for unread in list_clips(path)}


def assert_plays(clip, animation, step=1):
    bones = [clip.character.skeleton.index(name) for name in animation.skeleton.names]
    assert np.abs(clip.motion.positions[::step, bones] - animation.motion.positions).max() < 1e-5


def test_each_take_has_its_name_and_its_rate_and_starts_at_zero(target):
    skeleton = skeleton_of(target)
    spin, nod = replace(tumbling(skeleton, 40, 30, 12), name="Spin"), replace(tumbling(skeleton, 9, 60), name="Nöd")

    output, warnings = written(target, [spin, nod])

    clips, takes = clips_of(output), takes_of(output)
    assert (list(takes), warnings) == (["Spin", "Nöd"], [])
    assert_plays(clips["Spin"], spin, step=2)
    assert_plays(clips["Nöd"], nod)
    stops = [properties_of(stack)["LocalStop"][0] / SECOND for stack in objects_of(output, b"AnimationStack")]
    assert stops == pytest.approx([39 / 30, 8 / 60])
    assert [take.props[0].decode() for take in section(output, b"Takes").elems] == ["Spin", "Spin", "Nöd"]
    assert np.abs(takes["Nöd"]["Foot", "Lcl Rotation"][0]).max() < 1e-3


def test_what_one_take_moves_the_others_hold_at_its_default(target):
    plain = tumbling(skeleton_of(target))
    properties = {Property("shape", "Face", "Smile"): RAMP, Property("scale", "Hand"): 1 + RAMP * (1, 2, 3)}
    travel = np.array([matrix((0, -frame, 0)) for frame in range(12)])

    output, _ = written(target, [plain, replace(plain, name="Grin", properties=properties, travel=travel)])

    held, moved = takes_of(output).values()
    assert held.keys() == moved.keys()
    assert np.allclose(moved["Smile", "DeformPercent"], 100 * RAMP) and not held["Smile", "DeformPercent"].any()
    assert np.allclose(moved["Hand", "Lcl Scaling"][-1], (2, 3, 4)) and (held["Hand", "Lcl Scaling"] == 1).all()
    assert moved["RootMotion", "Lcl Translation"].any() and np.allclose(held["RootMotion", "Lcl Translation"], 0)


def test_the_targets_own_takes_are_kept_and_give_way_to_a_new_name(target):
    old = replace(tumbling(skeleton_of(target)), properties={Property("shape", "Face", "Smile"): RAMP})
    first, _ = written(target, [old, replace(old, name="Idle")])
    new = tumbling(old.skeleton, 20, reach=1)

    output, [warning] = written(first, [new], keep_clips=True)

    clips = clips_of(output)
    assert list(takes_of(output)) == ["Tumble.001", "Idle", "Tumble"] and "'Tumble.001'" in warning
    assert_plays(clips["Tumble.001"], old)
    assert_plays(clips["Tumble"], new)
    assert not takes_of(output)["Tumble"]["Smile", "DeformPercent"].any()
    assert list(takes_of(written(first, [new])[0])) == ["Tumble"]


def test_a_kept_take_plays_as_before_under_a_new_root_bone(target):
    old = tumbling(skeleton_of(target))
    first, _ = written(target, [old])
    add_root_bone(armature := open_character(first), armature.matrix_world.translation)
    skeleton = read_skeleton(armature)
    skeleton.positions[0, 2] -= 0.3

    output, _ = written(first, [replace(tumbling(skeleton), name="Rooted")], keep_clips=True)

    assert_plays(clips_of(output)["Tumble"], old)
    assert ("root", "Lcl Rotation") in takes_of(output)["Tumble"]


def test_without_meshes_the_nodes_and_the_bind_pose_stay(target):
    animation = replace(tumbling(skeleton_of(target)), properties={Property("shape", "Face", "Smile"): RAMP})

    output, [warning] = written(target, [animation], animation_only=True)

    classes = {each.id for each in section(output, b"Objects").elems if not each.id.startswith(b"Animation")}
    assert classes == {b"Model", b"NodeAttribute", b"Pose"} and parents_of(output) == parents_of(target)
    assert "'Smile'" in warning and np.allclose(takes_of(output)["Tumble"]["Face", "Smile"], 100 * RAMP)
    [clip] = clips_of(output).values()
    assert np.abs(clip.character.skeleton.positions - animation.skeleton.positions).max() < 1e-6
    assert_plays(clip, animation)
    assert not bpy.data.meshes and not bpy.data.images


@pytest.mark.parametrize("importer", IMPORTERS)
def test_fewer_keys_keep_every_joint_within_the_tolerance(target, importer):
    animation = tumbling(skeleton_of(target), 200)

    output, _ = written(target, [replace(animation, allowance=even_allowance(animation.motion, 0.002))])

    counts = [len(child(curve, b"KeyTime").props[0]) for curve in objects_of(output, b"AnimationCurve")]
    played = played_matrices(output, animation.skeleton.names, 200, importer)[..., :3, 3]
    assert np.mean(counts) < 40
    assert np.linalg.norm(played - animation.motion.positions, axis=-1).max() < 0.002


def test_only_a_lone_takes_length_is_told_without_an_import(target):
    tumble = tumbling(skeleton_of(target), frames=12, fps=30)
    assert stated_seconds(written(target, [tumble])[0], ReadOptions()) == pytest.approx(11 / 30)
    assert stated_seconds(written(target, [tumble, replace(tumble, name="Again")])[0], ReadOptions()) is None
    assert stated_seconds(target, ReadOptions()) is None
