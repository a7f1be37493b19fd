"""Wiring a material's textures where an exporter looks for them."""

import bpy
import numpy as np

from ....geometry.vectors import Floats
from .images import GAMMA, derived, read_pixels
from .nodes import Route, groups_at_end, is_image, output_of, routes, used_nodes

FBX_INPUTS = ("Base Color", "Alpha", "Emission Color", "Normal", "Specular IOR Level", "Roughness", "Metallic")
COMMON_FORMATS = {"PNG", "JPEG", "TARGA", "TARGA_RAW", "BMP", "TIFF", "OPEN_EXR", "HDR"}
GLTF_SHADERS = {"BSDF_PRINCIPLED", "EMISSION", "BACKGROUND"}  # the last two are how it finds an unlit material
CHANNELS_BY_SOCKET = {"Red": 0, "Green": 1, "Blue": 2, "Alpha": 3}


def wire_for_gltf(material: bpy.types.Material) -> None:
    """Its exporter finds a texture behind other nodes, but knows only a few shaders."""
    nodes = used_nodes(material)
    if any(node.outputs[0].type == "SHADER" for node in nodes) and GLTF_SHADERS.isdisjoint(n.type for n in nodes):
        _rewire(material)


def wire_for_fbx(material: bpy.types.Material) -> None:
    """Its exporter finds only an image that goes straight into a Principled BSDF."""
    if any(map(is_image, used_nodes(material))):
        shader = _rewire(material)
        # No input is written as the ambient colour, so the FBX writer renames the connection of this one.
        occlusion = (node.inputs["Occlusion"] for node in material.node_tree.nodes if "Occlusion" in node.inputs)
        if route := next((route for route in routes(occlusion) if is_image(route[-1].from_node)), None):
            _link(_texture_socket(material.node_tree, route, True), shader.inputs["Emission Strength"])


def _rewire(material: bpy.types.Material) -> bpy.types.Node:
    """Put a new Principled BSDF in the place of its shaders, with each texture straight at its input."""
    tree = material.node_tree
    output = output_of(material) or tree.nodes.new("ShaderNodeOutputMaterial")
    every = list(routes([output.inputs["Surface"]]))
    old = next((route[-1].from_node for route in every if route[-1].from_node.type == "BSDF_PRINCIPLED"), None)
    textures = [route for route in every if is_image(route[-1].from_node)]
    shader = tree.nodes.new("ShaderNodeBsdfPrincipled")
    for name, route in (_principled_routes(output, old) if old else _guessed_routes(textures)).items():
        _link(_texture_socket(tree, route, shader.inputs[name].type == "VALUE"), shader.inputs[name])
    for theirs, ours in zip(old.inputs, shader.inputs, strict=True) if old else ():
        if hasattr(ours, "default_value"):
            ours.default_value = theirs.default_value
    if not old:
        colours = (route[-1].from_node.inputs.get("Color") for route in every)
        shader.inputs["Base Color"].default_value = next(
            (colour.default_value for colour in colours if colour and not colour.is_linked and not textures), (1,) * 4
        )
    tree.links.new(shader.outputs[0], output.inputs["Surface"])
    for node in [node for node in tree.nodes if node.type == "OUTPUT_MATERIAL" and node != output]:
        tree.nodes.remove(node)
    return shader


def link_texture(material: bpy.types.Material, name: str, image: bpy.types.Image) -> None:
    """Put an image on the input of that name, if its Principled BSDF has none there."""
    shader = next((node for node in used_nodes(material) if node.type == "BSDF_PRINCIPLED"), None)
    if shader and not any(is_image(route[-1].from_node) for route in routes([shader.inputs[name]])):
        node = material.node_tree.nodes.new("ShaderNodeTexImage")
        node.image, image.colorspace_settings.is_data = image, not name.endswith("Color")
        _link(node.outputs["Color"], shader.inputs[name])


def _link(texture: bpy.types.NodeSocket, socket: bpy.types.NodeSocket) -> None:
    tree = socket.id_data
    if socket.name == "Normal":
        normal_map = tree.nodes.new("ShaderNodeNormalMap")
        tree.links.new(texture, normal_map.inputs["Color"])
        texture = normal_map.outputs[0]
    tree.links.new(texture, socket)


def _principled_routes(output: bpy.types.Node, shader: bpy.types.Node) -> dict[str, Route]:
    """By input, the route to its first texture. It starts at the output, as the shader may be in a group."""
    found = {}
    way_in = next(route for route in routes([output.inputs["Surface"]]) if route[-1].from_node == shader)
    groups = groups_at_end(way_in)
    for name in FBX_INPUTS:
        textures = (route for route in routes([shader.inputs[name]], groups) if is_image(route[-1].from_node))
        if name == "Normal":  # a bump map's heights are no normals
            textures = (route for route in textures if any(link.from_node.type == "NORMAL_MAP" for link in route))
        if route := next(textures, None):
            found[name] = route
    return found


def _guessed_routes(textures: list[Route]) -> dict[str, Route]:
    """For a toon, an unlit or another shader: the first texture that serves as each thing."""
    found: dict[str, Route] = {}
    for route in textures:
        kinds = {link.from_node.type for link in route}
        if "NORMAL_MAP" in kinds:
            found.setdefault("Normal", route)
        elif route[-1].from_socket.name == "Alpha":
            found.setdefault("Alpha", route)
        elif any(link.to_socket.name == "Roughness" for link in route):
            found.setdefault("Roughness", route)
        elif "BUMP" not in kinds:
            found.setdefault("Base Color", route)
    return found


def _texture_socket(tree: bpy.types.NodeTree, route: Route, is_number: bool) -> bpy.types.NodeSocket:
    """The output of a new image node that gives what the route made of its texture."""
    old, node = route[-1].from_node, tree.nodes.new("ShaderNodeTexImage")
    node.image, node.extension, node.interpolation = old.image, old.extension, old.interpolation
    if old.id_data == tree and old.inputs["Vector"].is_linked:
        tree.links.new(old.inputs["Vector"].links[0].from_socket, node.inputs["Vector"])
    if old.image.size[0] and (old.image.file_format not in COMMON_FORMATS or old.image.source != "FILE"):
        node.image = derived(old.image, "", read_pixels(old.image))
    if route[-1].from_socket.name == "Alpha":
        return node.outputs["Alpha"]
    split = next((link.from_socket.name for link in route if link.from_node.type == "SEPARATE_COLOR"), None)
    factor = np.prod([_factor(link.from_node) for link in route], axis=0)
    if old.image.size[0] and ((split and is_number) or np.abs(factor - 1).max() > 1 / 255):
        pixels = read_pixels(old.image)
        if split and is_number:
            pixels[:, :3], pixels[:, 3] = pixels[:, [CHANNELS_BY_SOCKET[split]]], 1
        pixels[:, :3] *= factor if old.image.colorspace_settings.is_data else np.maximum(factor, 0) ** (1 / GAMMA)
        node.image = derived(old.image, split or "tinted", pixels)
    return node.outputs["Color"]


def _factor(node: bpy.types.Node) -> Floats:
    """(3,) the constant colour or number by which it multiplies, as the factors of a glTF material do."""
    if "MULTIPLY" not in (getattr(node, "blend_type", ""), getattr(node, "operation", "")):
        return np.ones(3)
    inputs = [socket for socket in node.inputs if socket.enabled]
    share = inputs.pop(0).default_value if node.type in {"MIX", "MIX_RGB"} else 1
    constants = [np.resize(socket.default_value, 3) for socket in inputs if not socket.is_linked]
    return 1 + share * (constants[0] - 1) if constants else np.ones(3)
