"""Having MuJoCo compile a robot's document, and taking the shapes out of its model."""

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from scipy.spatial import ConvexHull

from ...character import RetargetError, limits
from ...geometry.vectors import Floats, Ints, cross, dot, length
from .documents import RobotDocument
from .meshes import NO_ROBOT_EXTRA, read_mesh

LEAST_MASS, LEAST_INERTIA = 1e-6, 1e-12  # MuJoCo refuses a moving body with none, and URDFs have them
CLEARLY_BETTER = 0.5
AROUND_A_PRIMITIVE = 24  # sides


def compile_document(document: RobotDocument) -> tuple[Any, Any, bool]:
    """MuJoCo's model, its data in the zero pose, and whether COLLADA meshes are turned by their up axis.

    RViz and Gazebo ignore that axis, so most models count on that. Others were made with tools that heed it.
    """
    files = {name: read_mesh(path) for name, path in document.meshes.items()}
    names = {name: Path(name).stem + file.ending for name, file in files.items()}
    plain = _compiled(document, names, {names[name]: file.content for name, file in files.items()})
    if any(file.upright for file in files.values()):
        turned = _compiled(document, names, {names[name]: file.upright or file.content for name, file in files.items()})
        if _misfit(*turned) < CLEARLY_BETTER * _misfit(*plain):
            return *turned, True
    return *plain, False


def _misfit(model: Any, data: Any) -> float:
    """How far, in all, the joints at the ends of each body lie outside the boxes of its meshes."""
    import mujoco

    total, joined = 0.0, model.body_weldid[model.jnt_bodyid]
    above = model.body_weldid[model.body_parentid[joined]]
    owners = np.where(model.geom_type == mujoco.mjtGeom.mjGEOM_MESH, model.body_weldid[model.geom_bodyid], -1)
    for body in np.unique(owners[owners >= 0]):
        geoms, anchors = np.flatnonzero(owners == body), data.xanchor[(joined == body) | (above == body)]
        local = (anchors - data.geom_xpos[geoms, None]) @ data.geom_xmat[geoms].reshape(-1, 3, 3)
        centres, halves = np.split(model.geom_aabb[geoms, None], 2, axis=-1)
        total += length(np.maximum(np.abs(local - centres) - halves, 0)).min(0).sum()
    return total


def _compiled(document: RobotDocument, names: dict[str, str], assets: dict[str, bytes]) -> tuple[Any, Any]:
    """`names` has, for the document's name of each mesh, that of its asset."""
    try:
        import mujoco
    except ImportError as error:
        raise RetargetError(NO_ROBOT_EXTRA) from error

    def text_of(root: ElementTree.Element) -> str:
        text = ElementTree.tostring(root, "unicode")
        return re.sub(r'(?<=")mesh\d+\.\w+(?=")', lambda found: names.get(found[0], found[0]), text)

    attached = {name: text_of(root).encode() for name, root in document.models.items()}
    handler = mujoco.get_mju_user_warning()
    mujoco.set_mju_user_warning(lambda _: None)  # or it leaves a log file in the user's folder
    try:
        spec = mujoco.MjSpec.from_string(text_of(document.root), include=attached, assets=assets)
        settings = spec.compiler
        settings.discardvisual = settings.fusestatic = False
        settings.balanceinertia, settings.boundmass, settings.boundinertia = True, LEAST_MASS, LEAST_INERTIA
        for mesh in spec.meshes if document.is_urdf else ():
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # a flat logo has no volume
        colliding = [geom for geom in spec.geoms if geom.contype or geom.conaffinity]
        for geom in colliding:  # or MuJoCo makes hulls of its own, which takes long and fails on a flat mesh
            geom.contype = geom.conaffinity = 0
        model = spec.compile()
        model.geom_contype[[geom.id for geom in colliding]] = 1
    except (ValueError, mujoco.FatalError) as error:
        reason = re.sub(r",? line \d+", "", " ".join(str(error).removeprefix("Error: ").split()))
        reason = re.sub(r"mesh\d+(\.\w+)?", lambda found: _file_name(document, found[0]), reason)
        raise RetargetError(f"MuJoCo cannot read '{document.path.name}' ({reason}): mend the model.") from error
    finally:
        mujoco.set_mju_user_warning(handler)
    limits.check_bones(document.path.name, model.nbody)
    limits.check_vertices(document.path.name, model.nmeshvert)
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return model, data


def _file_name(document: RobotDocument, name: str) -> str:
    return next((path.name for own, path in document.meshes.items() if Path(own).stem == Path(name).stem), name)


def geom_mesh(model: Any, geom: int) -> tuple[Floats, Ints] | None:
    """Its vertices in its own frame, and its triangles. None for a plane."""
    import mujoco

    kinds, size = mujoco.mjtGeom, model.geom_size[geom]
    kind = kinds(model.geom_type[geom])
    if kind == kinds.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        return vertices.astype(float), model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]].copy()
    around = np.linspace(0, 2 * np.pi, AROUND_A_PRIMITIVE, endpoint=False)
    ring, up = np.stack([np.cos(around), np.sin(around), 0 * around], 1), np.array([0.0, 0.0, 1.0])
    dome = np.concatenate([*(np.cos(a) * ring + np.sin(a) * up for a in around[: AROUND_A_PRIMITIVE // 4]), [up]])
    if kind == kinds.mjGEOM_BOX:
        half = np.array([[1, 1, 1], [1, -1, 1], [-1, 1, 1], [-1, -1, 1]]) * size
    elif kind == kinds.mjGEOM_CYLINDER:
        half = ring * size[0] + up * size[1]
    elif kind == kinds.mjGEOM_CAPSULE:
        half = dome * size[0] + up * size[1]
    elif kind in (kinds.mjGEOM_SPHERE, kinds.mjGEOM_ELLIPSOID):
        half = dome * (size[0] if kind == kinds.mjGEOM_SPHERE else size)
    else:
        return None
    vertices = np.unique(np.concatenate([half, half * [1, 1, -1]]), axis=0)
    triangles = ConvexHull(vertices).simplices
    a, b, c = vertices[triangles.T]
    return vertices, np.where((dot(cross(b - a, c - a), a) < 0)[:, None], triangles[:, ::-1], triangles)
