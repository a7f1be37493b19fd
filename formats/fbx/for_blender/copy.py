"""Whether a file needs such a copy, and making it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ....character.names import distinct_names
from ...animation import NotInPlace
from ..document import binary
from ..document.checks import check_fbx
from ..document.elements import NAME_END, DamagedFbx, Element, array_element
from ..document.objects import ObjectGraph, name_of
from ..nodes.matching import shortened
from ..nodes.transforms import SCALING
from ..nodes.tree import ModelTree, write_bind_pose
from ..reading import read_fbx
from ..takes.curves import AXIS_CHANNELS, FileCurves
from ..takes.layers import drop_upper_layers, mix_layers, needs_mixing
from ..takes.properties import shape_channels
from ..takes.stacks import CURVE_NODE_NAMES, KEY_VERSION, LINEAR_ATTRIBUTES, add_curve, ticks_per_second
from ..textures import find_images, point_to_images
from .binds import all_binds, are_all_stated
from .plain_bones import PlainBones, is_plain, make_plain, plain_bones

BULK = (b"AnimationCurveNode", b"AnimationCurve", b"Geometry")


@dataclass(frozen=True, eq=False)
class FitFile:
    path: Path
    tree: ModelTree | None = None  # of the original's nodes, if RigSpace can read those


@contextmanager
def fit_for_blender(path: Path, is_older_importer: bool) -> Iterator[FitFile]:
    """The file itself, or a copy. The older importer, which is written in Python, reads only binary files."""
    tree, content = None, None
    with suppress(NotInPlace, DamagedFbx):  # Blender may still read it, and else says why not
        tree = ModelTree(ObjectGraph(read_fbx(path, hollow=BULK[2:] if is_older_importer else BULK).root))
        bones = plain_bones(tree)
        is_unread = is_older_importer and check_fbx(path) is None
        is_unplayed = not is_older_importer and bool(_lacking_x(tree.graph))
        if _needs_keys(bones, is_older_importer) or _needs_copy(bones, path) or is_unread or is_unplayed:
            content = _copy(path, is_older_importer)
            drop_upper_layers(tree.graph)  # the actions are named after the layers that the copy has
    if content is None:
        yield FitFile(path, tree)
        return
    with TemporaryDirectory() as folder:
        Path(folder, path.name).write_bytes(content)
        yield FitFile(Path(folder, path.name), tree)


def _needs_keys(bones: PlainBones, is_older_importer: bool) -> bool:
    return (is_older_importer and _has_late_curves(bones)) or not is_plain(bones)


def _needs_copy(bones: PlainBones, path: Path) -> bool:
    tree = bones.tree
    if needs_mixing(tree.graph):
        return True
    has_moved_images = any(image.has_moved for image in find_images(tree.graph, path))
    return has_moved_images or bool(_new_names(tree)) or not are_all_stated(tree, all_binds(bones))


def _copy(path: Path, is_older_importer: bool) -> bytearray:
    file = read_fbx(path)
    graph = ObjectGraph(file.root)
    mix_layers(graph, ticks_per_second(file), path.name)
    bones = plain_bones(ModelTree(graph))
    binds = all_binds(bones)
    if _needs_keys(bones, is_older_importer):
        make_plain(bones, ticks_per_second(file), path.name)
        binds = {node: bind @ bones.axes.get(node, np.eye(4)) for node, bind in binds.items()}
    if not is_older_importer:
        _add_x_curves(graph, ticks_per_second(file))
    write_bind_pose(graph, binds)
    for thing, name in _new_names(bones.tree).items():
        thing.values[1] = name + NAME_END + thing.name
    # The older importer takes only a truly relative path for one, and the newer names a missing image by that alone.
    point_to_images(graph, path, also_as_relative=not is_older_importer)
    graph.update_definitions()
    return binary.encode(file)


def _new_names(tree: ModelTree) -> dict[Element, bytes]:
    """The newer importer cuts a long name in the middle of a letter, and cannot key two shapes of one name."""
    names = {tree.graph.by_id[node]: shortened(tree.name(node)) for node in tree.parents}
    for node in tree.parents:
        shapes = [shape for _, shape in shape_channels(tree.graph, node)]
        distinct = distinct_names(shortened(name_of(shape)).decode(errors="replace") for shape in shapes)
        names |= {shape: name.encode() for shape, name in zip(shapes, distinct, strict=True)}
    return {thing: name for thing, name in names.items() if name != name_of(thing)}


def _has_late_curves(bones: PlainBones) -> bool:
    """Whether a node's curve starts after another of its own. It holds its first value until then, but the older
    importer slides the node there from its default."""
    graph, curves = bones.tree.graph, FileCurves(bones.tree.graph)
    for layer in graph.of_class(b"AnimationLayer"):
        starts: dict[int, set[int]] = defaultdict(set)
        for (node, name), curve_node in curves.in_layers([layer]).items():
            if node in bones.bound_scales and name in CURVE_NODE_NAMES:
                starts[node].update(curves.first_ticks(curve_node))
        if any(len(each) > 1 for each in starts.values()):
            return True
    return False


def _lacking_x(graph: ObjectGraph) -> list[tuple[Element, Element, bytes]]:
    """The curve nodes that key a bone or an object only along Y or Z, each with its owner and property."""
    placing, channels = [], defaultdict(set)
    for source, owner, name in graph.property_links():
        if source.name == b"AnimationCurve":
            channels[owner].add(name)
        elif name in CURVE_NODE_NAMES:
            placing.append((source, owner, name))
    return [each for each in placing if channels[each[0]] and AXIS_CHANNELS[0] not in channels[each[0]]]


def _add_x_curves(graph: ObjectGraph, ticks_per_second: int) -> None:
    """Each with one key, as the newer importer passes over the others without it."""
    curves = FileCurves(graph)
    for node, owner, name in (each for each in _lacking_x(graph) if curves.channels_of(each[0])):
        [own] = graph.numbers(owner, {name: (float(name == SCALING),) * 3}).values()
        first = curves.key_ticks([node])[:1]
        held = dict(zip(AXIS_CHANNELS, own, strict=True))
        x = curves.sample(node, first / ticks_per_second, ticks_per_second, held)[:, -3]
        others = [each for key, each in node.properties.items() if key != AXIS_CHANNELS[0]]
        node.ensure(b"Properties70").children = others
        keys = [KEY_VERSION, array_element(b"KeyTime", "l", first), array_element(b"KeyValueFloat", "f", x)]
        add_curve(graph, node, b"X", x[0], [*keys, *LINEAR_ATTRIBUTES, array_element(b"KeyAttrRefCount", "i", [1])])
