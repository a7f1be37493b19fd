"""A glTF file without the compression that Blender's importer may not know, for a conversion to another kind."""

from pathlib import Path

from .document import Document, well_formed
from .packing import GlbBuilder
from .storage import MESHOPT, open_gltf

BASIS = "KHR_texture_basisu"


def is_needed(document: Document) -> bool:
    return not {*MESHOPT, BASIS}.isdisjoint(document.get("extensionsUsed", []))


def write_plain(path: Path, output: Path) -> list[str]:
    """As a GLB that needs no other file. Returns warnings."""
    gltf = open_gltf(path)
    with well_formed(path):
        glb = GlbBuilder(gltf)
        for index, view in enumerate(glb.document.get("bufferViews", [])):
            for name in view.get("extensions", {}).keys() & MESHOPT:
                del view["extensions"][name]
                glb.set_view(index, bytes(gltf.view(index)))
        warnings = _without_basis(glb.document, path.name) + glb.embed_images()
        for listing in ("extensionsUsed", "extensionsRequired"):
            glb.document[listing] = [name for name in gltf.all(listing) if name not in (*MESHOPT, BASIS)]
        glb.write(output)
    return warnings


def _without_basis(document: Document, file_name: str) -> list[str]:
    """A texture falls back on its plain image, if it has one."""
    textures = document.get("textures", [])
    compressed = [each for each in textures if each.get("extensions", {}).pop(BASIS, None) is not None]
    if not (lost := sum("source" not in each for each in compressed)):
        return []
    return [
        f"'{file_name}' has {lost} texture{'s' * (lost > 1)} that only {BASIS} holds, which Blender cannot decode: "
        "write a .glb to keep them, or first run `gltf-transform ktxdecompress IN.glb OUT.glb`."
    ]
