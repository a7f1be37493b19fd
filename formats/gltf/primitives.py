"""The vertices and triangles of one part of a mesh, compressed with Draco or not."""

from functools import cached_property
from typing import Any

import numpy as np

from ...geometry.vectors import Floats, Ints
from .document import COMPONENTS
from .storage import COMPONENT_TYPES, Gltf, undecodable

DRACO = "KHR_draco_mesh_compression"
TRIANGLE_LIST, TRIANGLE_STRIP, TRIANGLE_FAN = 4, 5, 6  # a primitive's modes; the others are points and lines


class Primitive:
    def __init__(self, gltf: Gltf, record: dict[str, Any]) -> None:
        self._gltf, self.record = gltf, record
        self._draco = record.get("extensions", {}).get(DRACO)

    def attribute(self, name: str) -> Floats:
        """(V, components)"""
        return self._gltf.floats(self.record["attributes"][name], self.decoded(name))

    def decoded(self, name: str) -> np.ndarray | None:
        """An attribute that Draco compressed, in the type of its accessor; None for any other."""
        if not self._draco or name not in self._draco["attributes"]:
            return None
        accessor = self._gltf.all("accessors")[self.record["attributes"][name]]
        values = self._mesh.get_attribute_by_unique_id(self._draco["attributes"][name])["data"]
        return np.reshape(values, (-1, COMPONENTS[accessor["type"]])).astype(COMPONENT_TYPES[accessor["componentType"]])

    def triangles(self, vertex_count: int) -> Ints:
        """(T, 3)"""
        if self._draco:
            return np.reshape(getattr(self._mesh, "faces", []), (-1, 3)).astype(np.int64)
        indexed = "indices" in self.record
        corners = (
            self._gltf.values(self.record["indices"])[:, 0].astype(np.int64) if indexed else np.arange(vertex_count)
        )
        mode, steps = self.record.get("mode", TRIANGLE_LIST), np.arange(max(len(corners) - 2, 0))
        if mode == TRIANGLE_STRIP:
            return corners[np.column_stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2])]
        if mode == TRIANGLE_FAN:
            return corners[np.column_stack([steps + 1, steps + 2, np.zeros_like(steps)])]
        return corners[: len(corners) // 3 * 3 if mode == TRIANGLE_LIST else 0].reshape(-1, 3)

    @cached_property
    def _mesh(self) -> Any:
        import DracoPy  # few files need it

        try:
            return DracoPy.decode(bytes(self._gltf.view(self._draco["bufferView"])))
        except (DracoPy.FileTypeException, ValueError) as error:
            raise undecodable(self._gltf.path, DRACO, error) from error
