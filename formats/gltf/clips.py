"""A glTF file's animations as clips, played as the specification says."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from ...character import Character, Clip, Motion, RetargetError, limits
from ...character.clip import UNSCALED, Properties, Property, travel_in
from ...character.names import distinct_clip_names
from ...character.parts import FEWEST_BODY_BONES, GLIMPSES
from ...geometry import quaternions as quat
from ...geometry.transforms import rotation_of
from ...geometry.vectors import Floats, length
from ..contents import FileContents, UnreadClip, clip_name, with_own_names
from ..frame_rates import ON_GRID, ends_on_grid, rate_of_keys
from .character import read_gltf_character
from .document import well_formed
from .faces import shape_names
from .props import read_props
from .sampling import SAME_TIME, ChannelTarget, Samplers, all_sampled, in_parents, samplers_of
from .skeleton import NodeSkeleton, node_name
from .storage import Gltf

FRAMES_AT_ONCE = 256  # a long clip's matrices are large
STILL_KEYS = 1e-4  # keys that differ by less hold a pose


def contents_of(gltf: Gltf, skeletons: list[NodeSkeleton], face: Sequence[int] = ()) -> FileContents:
    """Keys on the `face` nodes make a clip, and set its length, as those on bones do."""
    path = gltf.path
    with well_formed(path):
        animations = [samplers_of(animation) for animation in gltf.all("animations")]
        names = distinct_clip_names(
            str(each.get("name") or f"Anim_{i}") for i, each in enumerate(gltf.all("animations"))
        )
    characters: dict[tuple[NodeSkeleton, bytes], Character] = {}

    def character(bones: NodeSkeleton, placed: dict[int, Floats]) -> Character:
        """Clips that start in one place share one."""
        if (key := (bones, bones.rest(placed).tobytes())) not in characters:
            with well_formed(path):
                characters[key] = read_gltf_character(gltf, bones, placed)
        return characters[key]

    def read(bones: NodeSkeleton, name: str, samplers: Samplers) -> Clip:
        with well_formed(path):
            return _clip(gltf, bones, samplers, name, partial(character, bones), face)

    def seconds(bones: NodeSkeleton, samplers: Samplers) -> float:
        with well_formed(path):
            times, _ = _sample_times(gltf, _of_body(bones, samplers) | _of_face(face, samplers), len(bones.nodes))
        return float(times[-1] - times[0])

    clips_of: dict[NodeSkeleton, list[UnreadClip]] = {bones: [] for bones in skeletons}
    for action, samplers in zip(names, animations, strict=True):
        if performers := [bones for bones in skeletons if _moves(samplers, [*bones.nodes.tolist(), *face])]:
            with well_formed(path):
                bones = performers[0] if len(performers) == 1 else _liveliest(gltf, performers, samplers)
            name = clip_name(action, node_name(gltf, bones.armature) if bones.armature >= 0 else "", path)
            clips_of[bones].append(
                UnreadClip(action, name, partial(read, bones, name, samplers), partial(seconds, bones, samplers))
            )
    first, *others = [bones for bones in skeletons if clips_of[bones]] or skeletons
    performing = [first, *(bones for bones in others if len(bones.nodes) >= FEWEST_BODY_BONES)]
    clips = with_own_names([clip for each in performing for clip in clips_of[each]])
    return FileContents(partial(character, skeletons[0], {}), clips)


def _liveliest(gltf: Gltf, skeletons: list[NodeSkeleton], samplers: Samplers) -> NodeSkeleton:
    """The first whose keys change, as an exporter may key every character in each one's clip."""
    changing = {target: each for target, each in samplers.items() if target.path in ("translation", "rotation")}
    changing = {
        target: each
        for target, each in changing.items()
        if np.ptp(gltf.floats(each["output"]), axis=0).max() > STILL_KEYS
    }
    return next((bones for bones in skeletons if _moves(changing, bones.nodes.tolist())), skeletons[0])


def glimpses(gltf: Gltf, body: NodeSkeleton, other: NodeSkeleton) -> list[Motion]:
    """Both on a few frames of a clip that they share, else each of its own first. Nothing if the other has none."""
    animations = [samplers_of(animation) for animation in gltf.all("animations")]
    of_body, of_other = ([each for each in animations if _moves(each, own.nodes.tolist())] for own in (body, other))
    if not of_other:
        return []
    shared = [each for each in of_other if _moves(each, body.nodes.tolist())]
    played = (shared or of_body or [{}])[0], (shared or of_other)[0]
    keys = np.concatenate([gltf.key_times(index) for index in {each["input"] for each in played[1].values()}])
    times, motions = np.linspace(keys.min(), keys.max(), GLIMPSES), []
    for bones, samplers in zip((body, other), played, strict=True):
        values = all_sampled(gltf, samplers, times)
        motions.append(_motion(bones, _carriers(bones) + bones.nodes.tolist(), values, len(times), 1))
    return motions


def _carriers(bones: NodeSkeleton) -> list[int]:
    """The nodes above the bones, downwards."""
    return [bones.armature, *bones.tree.above(bones.armature)][::-1] if bones.armature >= 0 else []


def _moves(samplers: Samplers, nodes: list[int]) -> bool:
    return not {target.node for target in samplers if target.path != "weights"}.isdisjoint(nodes)


def _of_body(bones: NodeSkeleton, samplers: Samplers) -> Samplers:
    own = {*_carriers(bones), *bones.nodes.tolist()}
    return {target: each for target, each in samplers.items() if target.node in own and target.path != "weights"}


def _of_face(face: Sequence[int], samplers: Samplers) -> Samplers:
    return {target: each for target, each in samplers.items() if target.node in face}


def _clip(
    gltf: Gltf,
    bones: NodeSkeleton,
    samplers: Samplers,
    name: str,
    character_at: Callable[[dict[int, Floats]], Character],
    face: Sequence[int],
) -> Clip:
    carriers = _carriers(bones)
    nodes = [*carriers, *bones.nodes.tolist()]
    of_body = _of_body(bones, samplers)
    times, fps = _sample_times(gltf, of_body | _of_face(face, samplers), len(bones.nodes))
    values = all_sampled(gltf, samplers, times)
    moved = [node for node in carriers if _moves(of_body, [node])]
    character = character_at({node: in_parents(bones.tree, [node], values, range(1))[0, 0] for node in moved})
    start = limits.keyable_start(round(times[0] * fps), len(times))
    frames, motion = start + np.arange(len(times), dtype=float), _motion(bones, nodes, values, len(times), fps)
    if broken := np.argwhere(~np.isfinite(length(motion.positions) + length(motion.rotations))).tolist():
        frame, bone = broken[0]
        raise RetargetError(
            f"Bone '{bones.names[bone]}' of '{gltf.path.name}' has a key that is no number, near frame "
            f"{frames[frame]:g}: mend or delete that key."
        )
    others = {target: each for target, each in values.items() if target not in of_body}
    properties = _scales(bones, values) | _other_properties(gltf, others)
    above = reduce(np.matmul, in_parents(bones.tree, carriers, values, range(len(times))), bones.tree.to_world)
    clip = Clip(
        name,
        character,
        motion,
        frames,
        bones.warnings,
        properties=properties,
        travel=travel_in(above) if moved else None,
    )
    return replace(clip, props=read_props(gltf, bones, samplers, times, clip))


def _sample_times(gltf: Gltf, samplers: Samplers, bone_count: int) -> tuple[Floats, float]:
    """Evenly spaced from the first key to the last, and their rate."""
    keys = np.unique(np.concatenate([gltf.key_times(index) for index in {each["input"] for each in samplers.values()}]))
    if not np.isfinite(keys).all():
        raise RetargetError(f"'{gltf.path.name}' has a key on a frame that is no number: delete that key.")
    distinct = keys[np.diff(keys, prepend=-np.inf) > SAME_TIME]
    fps = rate_of_keys(distinct, _usual_rate(gltf) if len(distinct) < 3 else None)
    first, last = ends_on_grid(distinct, 1 / fps)
    count = int(np.ceil((last - first) * fps - ON_GRID)) + 1
    limits.check_frames(gltf.path.name, count, bone_count)
    times = first + np.arange(count) / fps
    # A frame that has a key shows that key, though its time was rounded.
    nearest = keys[np.searchsorted((keys[1:] + keys[:-1]) / 2, times)]
    return np.where(np.abs(nearest - times) * fps < ON_GRID, nearest, times), fps


def _usual_rate(gltf: Gltf) -> float | None:
    """That of the file's longest curve, for a clip with too few keys to tell its own."""
    inputs = {sampler["input"] for animation in gltf.all("animations") for sampler in animation["samplers"]}
    times = np.unique(gltf.floats(max(inputs, key=lambda index: gltf.all("accessors")[index]["count"])))
    return rate_of_keys(times) if np.isfinite(times).all() else None


def _motion(
    bones: NodeSkeleton, nodes: list[int], values: dict[ChannelTarget, Floats], count: int, fps: float
) -> Motion:
    """`nodes` are those above the bones and then the bones', parents first."""
    tree, bone_count = bones.tree, len(bones.nodes)
    motion = Motion(np.empty((count, bone_count, 3)), np.empty((count, bone_count, 4)), fps)
    for start in range(0, count, FRAMES_AT_ONCE):
        stop = min(start + FRAMES_AT_ONCE, count)
        matrices, worlds = in_parents(tree, nodes, values, range(start, stop)), {-1: tree.to_world}
        for node, own in zip(nodes, matrices, strict=True):
            worlds[node] = np.matmul(worlds[int(tree.parents[node])], own, out=own)
        of_bones = matrices[-bone_count:].swapaxes(0, 1)
        motion.positions[start:stop], motion.rotations[start:stop] = of_bones[..., :3, 3], rotation_of(of_bones)
    return motion


def _scales(bones: NodeSkeleton, values: dict[ChannelTarget, Floats]) -> Properties:
    found = {}
    for name, node in zip(bones.names, bones.nodes.tolist(), strict=True):
        scales, default = values.get(ChannelTarget(node, "scale")), bones.tree.scales[node]
        if scales is not None and default.all() and np.abs(scales / default - 1).max() > UNSCALED:
            found[Property("scale", name)] = scales / default
    return found


def _other_properties(gltf: Gltf, values: dict[ChannelTarget, Floats]) -> Properties:
    found: Properties = {}
    for target, table in values.items():
        if target.path == "weights":
            names = shape_names(gltf, target.node)
            owner = node_name(gltf, target.node)
            found |= {Property("shape", owner, name): table[:, [i]] for i, name in enumerate(names)}
        else:
            rotation = target.path == "rotation"
            found[Property("gltf", "", target.pointer)] = quat.continuous(table) if rotation else table
    return found
