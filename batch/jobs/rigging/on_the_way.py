"""Rigging a job's target, if it turns out to be a bare mesh."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ....character import RetargetError
from ....character.errors import NoArmature
from ....formats.kinds import check_target, kind_of
from ....formats.options import ReadOptions
from ....retarget.progress import complete
from ..delivery import OpenTarget, open_target
from ..scratch_files import new_path


def open_or_rig(
    path: Path, suffix: str | None, reading: ReadOptions, scratch: Path, must_be_biped: bool = False
) -> OpenTarget:
    """`open_target`, whose `path` is then a rigged copy in the folder `scratch`. The character's warnings say so."""
    check_target(path)
    with suppress(NoArmature):
        if not kind_of(path).mesh_only:
            return open_target(path, suffix, options=reading)
    from .files import rig_file
    from .job import RigJob

    copy = new_path(scratch, "") / f"{path.stem}{'.glb' if kind_of(path).family == 'gltf' else '.blend'}"
    try:
        written = complete(rig_file(RigJob(mesh=path, output=copy, reading=reading, must_be_biped=must_be_biped)))
    except RetargetError as error:
        raise RetargetError(f"'{path.name}' has no armature, so RigSpace tried to rig it. {error}") from error
    told = f"'{path.name}' had no skeleton, so it was rigged with {written.bones} bones."
    opened = open_target(copy, suffix)
    warnings = (told, *written.warnings, *opened.character.warnings)
    return replace(opened, character=replace(opened.character, name=path.name, warnings=warnings))
