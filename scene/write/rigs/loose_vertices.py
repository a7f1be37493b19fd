"""Giving weights to the vertices of a character that no bone moves."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import bpy
import numpy as np

from ....character.skin.loose_vertices import find_donors, now_bound
from ....geometry.matrices import times
from ....geometry.vectors import Bools, Floats, Ints
from ...read.playing.influences import ancestors
from ...read.skins import FOLLOWING, attached_meshes, envelope_weights, weighted_vertices


class _Surface(NamedTuple):
    vertices: Floats  # (V, 3) in the world
    edges: Ints  # (E, 2)
    weighted: Bools  # (V,)


@contextmanager
def binding_loose_vertices(armature: bpy.types.Object) -> Iterator[list[str]]:
    """Each gets the weights of the nearest skin. A failure takes them away again. Yields what to tell the user."""
    meshes = list({mesh.data: mesh for mesh in attached_meshes(armature) if _is_plain_skin(mesh, armature)}.values())
    if not meshes:
        yield []
        return
    surfaces = [_surface(mesh, armature) for mesh in meshes]
    starts = np.cumsum([0, *(len(each.vertices) for each in surfaces)])
    donors = find_donors(
        np.concatenate([each.vertices for each in surfaces]),
        np.concatenate([each.edges + start for each, start in zip(surfaces, starts, strict=False)]),
        np.concatenate([each.weighted for each in surfaces]),
    )

    def weights_of(donor: int) -> dict[str, float]:
        owner = int(np.searchsorted(starts, donor, side="right")) - 1
        groups, bones = meshes[owner].vertex_groups, armature.data.bones
        entries = meshes[owner].data.vertices[donor - starts[owner]].groups
        named = {groups[each.group].name: each.weight for each in entries if each.group < len(groups)}
        return {name: weight for name, weight in named.items() if name in bones and bones[name].use_deform}

    with ExitStack() as undo:
        told = []
        for mesh, own in zip(meshes, np.split(donors, starts[1:-1]), strict=True):
            loose = [] if mesh.data.library else np.flatnonzero(own >= 0).tolist()
            if loose := [vertex for vertex in loose if not envelope_weights(mesh, armature, vertex)]:
                _give(mesh, {vertex: weights_of(own[vertex]) for vertex in loose}, undo)
                told.append(now_bound(mesh.name, len(loose)))
        yield told
        undo.pop_all()


def _is_plain_skin(mesh: bpy.types.Object, armature: bpy.types.Object) -> bool:
    """Whether only its weights move it. Otherwise a vertex without any may follow in another way."""
    bending = [modifier for modifier in mesh.modifiers if modifier.type in FOLLOWING]
    is_carried = mesh.constraints or any(each.parent_type != "OBJECT" for each in (mesh, *ancestors(mesh)))
    if mesh.hide_render or is_carried or [modifier.type for modifier in bending] != ["ARMATURE"]:
        return False
    return bool(bending[0].object == armature and bending[0].use_vertex_groups)


def _surface(mesh: bpy.types.Object, armature: bpy.types.Object) -> _Surface:
    vertices, edges = np.empty((len(mesh.data.vertices), 3), np.float32), np.empty((len(mesh.data.edges), 2), np.int32)
    mesh.data.vertices.foreach_get("co", vertices.ravel())
    mesh.data.edges.foreach_get("vertices", edges.ravel())
    world = np.array(mesh.matrix_world)
    return _Surface(
        times(vertices.astype(float), world[:3, :3].T) + world[:3, 3],
        edges.astype(int),
        weighted_vertices(mesh, armature),
    )


def _give(mesh: bpy.types.Object, weights: dict[int, dict[str, float]], undo: ExitStack) -> None:
    groups, names = mesh.vertex_groups, {name for each in weights.values() for name in each}
    if any(modifier.type == "MIRROR" for modifier in mesh.modifiers):  # it swaps sides only between groups that exist
        names |= set(map(bpy.utils.flip_name, names))
    for name in sorted(names - set(groups.keys())):
        undo.callback(groups.remove, groups.new(name=name))
    for name in names:
        undo.callback(groups[name].remove, [vertex for vertex, each in weights.items() if name in each])
    for vertex, each in weights.items():
        for name, weight in each.items():
            groups[name].add([vertex], weight, "REPLACE")
    mesh.data.update()
