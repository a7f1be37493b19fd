"""Finding a batch's targets where robots may be among them."""

from pathlib import Path

from ....character import RetargetError
from ....formats.kinds import FILE_KINDS, kind_of
from ....formats.robots.documents import holds_no_robot, repeated_models, robot_meshes
from ....formats.robots.kinds import ROBOT_KINDS, is_robot
from ...inputs import Input, find_inputs


def find_targets(words: list[str], bone_map: Path | None, output: Path) -> list[Input]:
    """The meshes in a robot's folders are its parts, and no characters to be rigged. Each robot there counts once."""

    def is_other(path: Path) -> bool:
        return holds_no_robot(path) if is_robot(path) else kind_of(path).motion_only

    found = find_inputs(words, bone_map, output, is_other, [*FILE_KINDS, *ROBOT_KINDS])
    robots = [each.path for each in found if is_robot(each.path)]
    parts = {mesh.resolve().parent for robot in robots for mesh in robot_meshes(robot)}
    packages, repeated = {robot.resolve().parent for robot in robots}, repeated_models(robots)

    def is_part(path: Path) -> bool:
        if path in map(Path, words):
            return False
        if is_robot(path):
            return path in repeated
        above = path.resolve().parents
        in_package = kind_of(path).mesh_only and not (parts | packages).isdisjoint(above)
        return in_package or above[0] in parts - packages

    return [each for each in found if not (robots and is_part(each.path))]


def format_for(targets: list[Input], asked: str | None) -> str:
    characters = [each.path for each in targets if not is_robot(each.path)]
    if asked == "csv" and characters:
        raise RetargetError(f"Only a robot's motion is written as csv, and '{characters[0]}' is none: pick npz or glb.")
    return asked or ("glb" if characters else "csv")
