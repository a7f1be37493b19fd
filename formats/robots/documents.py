"""The XML of a robot's model, cut down to its bodies, joints and shapes, with the files that it names found.

MuJoCo is given only this, from memory. So it never meets a plugin, and opens no file itself.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...character import RetargetError

MJCF_TAG, URDF_TAG = "mujoco", "robot"
MESH_ENDINGS = (".stl", ".obj", ".msh", ".dae")
# Only masses matter here, and many models have inertias that MuJoCo refuses.
ANY_INERTIA = {"ixx": "1", "iyy": "1", "izz": "1", "ixy": "0", "ixz": "0", "iyz": "0"}
MOST_INCLUDES = 500
# By each element of an MJCF whose children are sifted, those that say where the robot's parts are.
_IN_A_BODY = {"body", "frame", "replicate", "attach", "inertial", "joint", "freejoint", "geom", "site"}
KEPT_ELEMENTS = {
    MJCF_TAG: {"compiler", "default", "asset", "worldbody", "equality", "tendon"},
    "default": {"default", "mesh", "material", "joint", "geom", "site", "equality", "tendon"},
    "asset": {"mesh", "material", "model"},
    "equality": {"joint", "connect", "weld", "tendon"},
    "tendon": {"fixed"},
    "fixed": {"joint"},
    **dict.fromkeys(("worldbody", "body", "frame", "replicate"), _IN_A_BODY),
    **dict.fromkeys(("compiler", "mesh", "material", "geom"), frozenset[str]()),
}


@dataclass(eq=False)
class RobotDocument:
    path: Path
    root: Element
    meshes: dict[str, Path] = field(default_factory=dict)  # by the name that the XML now has for the file
    models: dict[str, Element] = field(default_factory=dict)  # the same for the MJCFs that it attaches
    parts: list[Path] = field(default_factory=list)  # the other XML files that were read
    missing: list[str] = field(default_factory=list)  # meshes, as the model names them
    unreadable: list[str] = field(default_factory=list)  # those of a kind that is not read

    @property
    def is_urdf(self) -> bool:
        return self.root.tag == URDF_TAG

    @property
    def urdf_beside(self) -> Path | None:
        """Makers ship a URDF of the same name as an MJCF, or as the one that a scene includes. It has speed limits."""
        places = [] if self.is_urdf else [path.with_suffix(".urdf") for path in (self.path, *self.parts)]
        return next((place for place in places if place.is_file()), None)


def open_document(path: Path) -> RobotDocument:
    document = RobotDocument(path, parse_xml(path))
    if document.root.tag not in (MJCF_TAG, URDF_TAG):
        raise RetargetError(
            f"'{path.name}' is no robot model, as it starts with <{document.root.tag[:40]}>: give an MJCF or a URDF."
        )
    try:
        if document.is_urdf:
            _sift_urdf(document)
        else:
            _sift_mjcf(document, document.root, path)
    except RecursionError as error:
        raise RetargetError(f"'{path.name}' is nested too deeply, or includes itself: mend the model.") from error
    return document


def parse_xml(path: Path) -> Element:
    try:
        return ElementTree.fromstring(path.read_bytes().lstrip())
    except OSError as error:
        raise RetargetError(f"'{path}' cannot be read ({error.strerror}): check the path.") from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise RetargetError(f"'{path.name}' is no valid XML ({error}): mend it, or export it again.") from error


def side_files(path: Path) -> list[Path]:
    """The other files that a result depends on. What is wrong with the model is for its reader to say."""
    with suppress(RetargetError):
        document = open_document(path)
        return [*document.parts, *document.meshes.values(), *filter(None, [document.urdf_beside])]
    return []


def robot_meshes(path: Path) -> list[Path]:
    return [each for each in side_files(path) if each.suffix.lower() in MESH_ENDINGS]


def repeated_models(paths: Sequence[Path]) -> set[Path]:
    """Those that give the robot of another again: the URDF beside an MJCF, and a scene that only includes one."""
    documents = {}
    for path in paths:
        with suppress(RetargetError):
            documents[path.resolve()] = open_document(path)

    def content(document: RobotDocument) -> tuple[int, set[Path]]:
        return len(document.root.findall("worldbody//joint")), {each.resolve() for each in document.meshes.values()}

    repeated = {each.path.with_suffix(".urdf") for each in documents.values() if not each.is_urdf}
    for scene in documents.values():
        included = [documents[part] for part in map(Path.resolve, scene.parts) if part in documents]
        if content(scene) in map(content, included):
            repeated.add(scene.path)
    return repeated


def holds_no_robot(path: Path) -> bool:
    """As a ROS package's `package.xml`, or a part that an MJCF includes. A broken file may be meant as a robot."""
    with suppress(RetargetError, OSError):
        text = path.read_bytes().replace(b"\0", b"")  # it may be UTF-16
        if not re.search(rb"<(mujoco|robot)\b", text) or parse_xml(path).tag not in (MJCF_TAG, URDF_TAG):
            return True
        root = open_document(path).root
        return all(root.find(place) is None for place in ("link", "worldbody//joint", "worldbody//attach"))
    return False


def _sift_mjcf(document: RobotDocument, root: Element, path: Path) -> None:
    folders: dict[Element, Path] = {}
    _include(document, root, path.parent, path.parent, folders)
    plugged = {mesh.get("name") for mesh in root.iter("mesh") if mesh.find("plugin") is not None}
    _prune(root, plugged)
    fixed = {None, *(tendon.get("name") for tendon in root.findall("tendon/fixed"))}
    for equality in root.findall("equality"):
        equality[:] = [each for each in equality if {each.get("tendon1"), each.get("tendon2")} <= fixed]
    settings = {key: value for compiler in root.iter("compiler") for key, value in compiler.items()}
    for compiler in root.iter("compiler"):
        for key in ("meshdir", "assetdir", "texturedir", "strippath"):
            compiler.attrib.pop(key, None)
    for inertial in root.iter("inertial"):
        inertial.attrib = {
            "pos": inertial.get("pos", "0 0 0"),
            "mass": inertial.get("mass", "0"),
            "diaginertia": "1 1 1",
        }
    for material in root.iter("material"):
        material.attrib.pop("texture", None)
    used = {geom.get("mesh") for geom in root.iter("geom")}
    for asset in root.findall("asset"):
        for mesh in asset.findall("mesh[@file]"):
            named = mesh.attrib["file"]
            if mesh.attrib.setdefault("name", _as_path(named).stem) not in used and root.find(".//attach") is None:
                asset.remove(mesh)
                continue
            places = (path.parent, folders.get(mesh, path.parent))
            mesh.attrib.pop("content_type", None)
            mesh.set("file", _add_mesh(document, named, places, settings.get("meshdir", settings.get("assetdir", ""))))
        for model in asset.findall("model[@file]"):
            part, attached = _read_part(document, model.attrib["file"], folders.get(model, path.parent), path.parent)
            _sift_mjcf(document, attached, part)
            model.set("file", name := f"model{len(document.models)}.xml")
            document.models[name] = attached


def _include(document: RobotDocument, parent: Element, top: Path, folder: Path, folders: dict[Element, Path]) -> None:
    """Put each included file's elements in its place. `folders` gets the folder of each element's own file."""
    children = []
    for child in parent:
        if child.tag == "include":
            part, included = _read_part(document, child.get("file", ""), top, folder)
            _include(document, included, top, part.parent, folders)
            children += list(included)
        else:
            folders[child] = folder
            _include(document, child, top, folder, folders)
            children.append(child)
    parent[:] = children


def _read_part(document: RobotDocument, named: str, *folders: Path) -> tuple[Path, Element]:
    found = next((place for folder in folders if (place := folder / _as_path(named)).is_file()), None)
    if found is None:
        raise RetargetError(f"'{document.path.name}' includes '{named}', which is missing: put it beside the model.")
    if len(document.parts) >= MOST_INCLUDES:
        raise RetargetError(f"'{document.path.name}' includes itself, or too many files: mend its <include> lines.")
    document.parts.append(found)
    return found, parse_xml(found)


def _prune(parent: Element, plugged_meshes: set[str | None]) -> None:
    def is_kept(child: Element) -> bool:
        mesh = child.get("name" if child.tag == "mesh" else "mesh", "")
        is_no_part = child.get("type") in ("sdf", "hfield") or "hfield" in child.attrib or mesh in plugged_meshes
        return child.tag in KEPT_ELEMENTS.get(parent.tag, ()) and not is_no_part

    parent[:] = filter(is_kept, parent)
    for child in parent:
        _prune(child, plugged_meshes)


def _sift_urdf(document: RobotDocument) -> None:
    root = document.root
    if any("xacro" in element.tag for element in root.iter()):
        raise RetargetError(f"'{document.path.name}' still has xacro macros: run xacro on it, and give its output.")
    compiler = root.find("mujoco/compiler")
    mesh_folder = "" if compiler is None else compiler.get("meshdir", "")
    root[:] = [child for child in root if child.tag in ("link", "joint", "material")]
    _drop_floating_joint(root)
    for inertia in root.iter("inertia"):
        inertia.attrib = ANY_INERTIA
    for link in root.findall("link"):
        for shape in (*link.findall("visual"), *link.findall("collision")):
            shape.attrib.pop("name", None)  # URDF lets these repeat, and MuJoCo does not
            if (mesh := shape.find("geometry/mesh")) is not None:
                mesh.set("filename", _add_mesh(document, mesh.get("filename", ""), [document.path.parent], mesh_folder))
                if not mesh.get("filename") and shape.tag == "visual" and link.find("collision") is not None:
                    link.remove(shape)
    settings = {"discardvisual": "false", "fusestatic": "false"}
    if root.find("link/inertial") is not None:  # then a link with none is meant to weigh nothing
        settings["inertiafromgeom"] = "false"
    ElementTree.SubElement(ElementTree.SubElement(root, MJCF_TAG), "compiler", settings)


def _drop_floating_joint(root: Element) -> None:
    """With the link that stands for the world above it. MuJoCo takes that only if it is called "world"."""
    for joint in root.findall("joint[@type='floating']"):
        ends = [end.get("link") for end in root.findall("joint/*[@link]")]
        for parent in joint.findall("parent"):
            if ends.count(name := parent.get("link")) == 1:
                root[:] = [
                    each for each in root if each is not joint and (each.tag, each.get("name")) != ("link", name)
                ]


def _add_mesh(document: RobotDocument, named: str, folders: Sequence[Path], below: str) -> str:
    """The name that MuJoCo is to know the file by. Empty if there is none that can be read."""
    places = [place for folder in folders for place in _mesh_places(named, folder.absolute(), below)]
    twins = [place.with_suffix(ending) for place in places for each in MESH_ENDINGS for ending in (each, each.upper())]
    is_readable = _as_path(named).suffix.lower() in MESH_ENDINGS
    found = next((place for place in (*places * is_readable, *twins) if place.is_file()), None)
    if found is None:
        is_there = any(place.is_file() for place in places)
        (document.unreadable if is_there else document.missing).append(named)
        return ""
    known = {path: name for name, path in document.meshes.items()}
    name = known.get(found, f"mesh{len(known)}{found.suffix.lower()}")
    document.meshes[name] = found
    return name


def _mesh_places(named: str, folder: Path, below: str) -> Iterator[Path]:
    """The likeliest first. A package is looked for around the model, whose folder may have been renamed."""
    scheme, _, rest = named.rpartition("://")
    path = _as_path(unquote(rest) if scheme else rest)
    if not path.name:
        return
    yield from (folder / _as_path(below) / path, folder / path)
    if scheme in ("package", "model"):
        for above in (folder, *folder.parents):
            yield from (above.joinpath(*path.parts[1:]), above / path)
    for start in range(1, len(path.parts)):  # a path of the machine that it was exported on
        yield from (above.joinpath(*path.parts[start:]) for above in (folder, folder.parent))
    yield folder / _as_path(below) / path.name


def _as_path(named: str) -> PurePosixPath:
    return PurePosixPath(named.replace("\\", "/"))
