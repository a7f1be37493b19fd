"""Walking back through a material's nodes."""

from collections.abc import Iterable, Iterator

import bpy

Route = tuple[bpy.types.NodeLink, ...]  # from a socket back to a node that feeds it
Groups = tuple[bpy.types.Node, ...]  # the group nodes that were entered on the way


def materials_of(things: Iterable[bpy.types.Object]) -> list[bpy.types.Material]:
    """Those that have nodes."""
    found = dict.fromkeys(slot.material for thing in things for slot in thing.material_slots)
    return [material for material in found if material and material.node_tree]


def routes(sockets: Iterable[bpy.types.NodeSocket], groups: Groups = ()) -> Iterator[Route]:
    """One to each output that feeds these inputs, depth first, and in and out of node groups."""
    waiting: list[tuple[bpy.types.NodeSocket, Route, Groups]] = [(socket, (), groups) for socket in sockets][::-1]
    seen = set()
    while waiting:
        socket, route, groups = waiting.pop()
        for link in socket.links if socket.is_linked and socket.enabled else ():
            if link.is_muted or (link.from_socket, groups) in seen:
                continue
            seen.add((link.from_socket, groups))
            yield (*route, link)
            inputs, inside = _inputs_behind(link, groups)
            waiting += [(each, (*route, link), inside) for each in reversed(inputs)]


def _inputs_behind(link: bpy.types.NodeLink, groups: Groups) -> tuple[list[bpy.types.NodeSocket], Groups]:
    node, name = link.from_node, link.from_socket.identifier
    if node.type == "GROUP" and node.node_tree:
        ends = [each for each in node.node_tree.nodes if each.type == "GROUP_OUTPUT" and each.is_active_output]
        return [socket for end in ends for socket in end.inputs if socket.identifier == name], (*groups, node)
    if node.type == "GROUP_INPUT" and groups:
        return [socket for socket in groups[-1].inputs if socket.identifier == name], groups[:-1]
    # What is mixed tells more of the result than the factor by which it is.
    return sorted(node.inputs, key=lambda socket: socket.name in {"Fac", "Factor"}), groups


def used_nodes(material: bpy.types.Material) -> list[bpy.types.Node]:
    """Those that reach its output, or the group in which the glTF importer keeps an occlusion texture."""
    ends = [node for node in material.node_tree.nodes if node.type == "GROUP" and not node.outputs]
    ends += filter(None, [output_of(material)])
    return [route[-1].from_node for route in routes(socket for end in ends for socket in end.inputs)]


def output_of(material: bpy.types.Material) -> bpy.types.Node | None:
    return next(filter(None, map(material.node_tree.get_output_node, ("ALL", "EEVEE", "CYCLES"))), None)


def is_image(node: bpy.types.Node) -> bool:
    return node.type == "TEX_IMAGE" and bool(node.image)


def images_of(materials: Iterable[bpy.types.Material]) -> set[bpy.types.Image]:
    return {node.image for each in materials for node in used_nodes(each) if is_image(node)}


def groups_at_end(route: Route) -> Groups:
    groups: Groups = ()
    for link in route:
        _, groups = _inputs_behind(link, groups)
    return groups
