"""The base colours of a character's materials."""

import bpy
import numpy as np

from ...geometry.matrices import times
from ...geometry.vectors import Floats, unit
from ...video.extra import library
from ...video.following import Paint
from ..files.export.nodes import Feed, feed_of, is_image, output_of, upstream
from ..read.parts import tied_parts
from ..read.skins import attached_meshes, placed_geometry, rest_placement, rest_shape

LARGEST_TEXTURE = 512  # pixels on a side
DISPLAY_GAMMA = 2.2


def read_paint(context: bpy.types.Context, armature: bpy.types.Object) -> Paint | None:
    """Of the meshes that it and its worn parts move, where it stands now."""
    images: list[bpy.types.Image] = []
    pieces = [
        _piece(context, mesh, rig, images)
        for rig in (armature, *tied_parts(context, armature))
        for mesh in attached_meshes(rig)
        if mesh.name in context.scene.objects and not mesh.hide_render
    ]
    if not pieces:
        return None
    corners, normals, tints, uvs, sheets = map(np.concatenate, zip(*pieces, strict=True))
    whole = np.isfinite(corners).all((1, 2))
    tints = np.clip(tints, 0, 1) ** (1 / DISPLAY_GAMMA)
    return Paint(
        corners[whole],
        normals[whole],
        tints[whole],
        np.nan_to_num(uvs[whole]),
        sheets[whole],
        tuple(map(_texture, images)),
    )


def _piece(
    context: bpy.types.Context, mesh: bpy.types.Object, armature: bpy.types.Object, images: list[bpy.types.Image]
) -> tuple[np.ndarray, ...]:
    """The arrays of a `Paint`. The images that it uses are added to the list."""
    with rest_shape(context, mesh, armature) as data:
        vertices, _ = placed_geometry(data, world := rest_placement(mesh, armature))
        normals = unit(
            times(_values(data.corner_normals, "vector", 3, np.float32) * 1.0, np.linalg.pinv(world[:3, :3]))
        )
        loops = _values(data.loop_triangles, "loops", 3, np.int32)
        triangles = _values(data.loops, "vertex_index", 1, np.int32)[loops, 0]
        slots = _values(data.loop_triangles, "material_index", 1, np.int32)[:, 0]
        tints, uvs, sheets = np.ones((len(loops), 3, 3)), np.zeros((len(loops), 3, 2)), np.full(len(loops), -1)
        if layer := next((each for each in data.uv_layers if each.active_render), None):
            uvs[:] = _values(layer.uv, "vector", 2, np.float32)[loops]
        for slot, material in enumerate(each.material for each in mesh.material_slots):
            if not material:
                continue
            own, (colour, feeds) = slots == slot, _base_colour(material)
            tints[own] = colour
            if image := next(
                (each.node.image for each in feeds if is_image(each.node) and each.node.image.size[0]), None
            ):
                images += [image] * (image not in images)
                sheets[own] = images.index(image)
            painted = data.color_attributes.active_color
            if painted and any(each.kind in {"VERTEX_COLOR", "ATTRIBUTE"} for each in feeds):
                where = triangles if painted.domain == "POINT" else loops
                tints[own] *= _values(painted.data, "color", 4, np.float32)[where[own], :3]
    return vertices[triangles], normals[loops], tints, uvs, sheets


def _base_colour(material: bpy.types.Material) -> tuple[Floats, list[Feed]]:
    """Its first shader's colour if that was typed in; else white, and all that the colour is computed from."""
    output = material.node_tree and output_of(material)
    for shader in upstream([feed_of(output.inputs["Surface"])]) if output else ():
        for name in {"Base Color", "Color"} & set(shader.node.inputs.keys()):
            if shader.socket.type == "SHADER" and shader.kind != "BSDF_TRANSPARENT":
                feed = shader.behind(name)
                return np.ones(3) if feed.constant is None else feed.constant, upstream([feed])
    return np.array(material.diffuse_color[:3]), []


def _texture(image: bpy.types.Image) -> Floats:
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    cv2, size = library("cv2"), [min(side, LARGEST_TEXTURE) for side in image.size]
    small = np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    colours = np.clip(np.nan_to_num(small[..., [0, 1, 2] if image.channels > 2 else [0] * 3]), 0, 1)
    return np.asarray(colours ** (1 / DISPLAY_GAMMA if image.is_float else 1))


def _values(collection: bpy.types.bpy_prop_collection, name: str, width: int, kind: type) -> np.ndarray:
    values: np.ndarray = np.empty((len(collection), width), kind)
    collection.foreach_get(name, values.ravel())
    return values
