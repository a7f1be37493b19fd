"""Which of a folder's videos and JSON files are sources. Every command loads this, so it imports no estimator."""

import json
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

OVERLAY_ENDING = ".fit.mp4"
# OpenPose and AlphaPose write a file for each frame. A whole clip may be named alike, as take2_keypoints.json is.
FRAME_NAME = re.compile(r"(.*?)_?(\d{1,12})((?:_keypoints)?\.json)", re.IGNORECASE)
FRAME_OPENING = re.compile(r'\s*\{\s*("version"\s*:[^,]*,\s*)?"(people|bodies)"')
OPENING_BYTES = 1 << 16
KEYPOINTS_KEY = re.compile(
    r'"((pose_)?keypoints(_2d)?|keypoint_id2name)"\s*:|"(people|bodies|instances)"\s*:\s*\['
    r'|"images"\s*:\s*\[\s*\{[^}]*"file_name"'
)


def is_filmed(path: Path, clip_kinds: Iterable[str]) -> bool:
    """And neither an overlay nor the preview of a clip of the same name, as motion libraries have."""
    is_preview = any(path.with_suffix(suffix).exists() for suffix in clip_kinds)
    return not (is_preview or path.name.lower().endswith(OVERLAY_ENDING))


def overlay_name(video: Path) -> str:
    """Its own among those of any videos, though they have one name, or lie in folders of one name."""
    video = video.resolve()
    return f"{video.parent.name}-{video.stem}-{zlib.crc32(bytes(video)):08x}{OVERLAY_ENDING}"


def starts_keypoints(path: Path) -> bool:
    """Bone maps and reports are JSON too. Where there is a file for each frame, the first stands for all."""
    if match := _as_frame(path):
        before = f"{path.name[: match.start(2)]}{int(match[2]) - 1:0{len(match[2])}}{match[3]}"
        return not path.with_name(before).exists() and [*frame_files(path).values()][:1] == [path]
    return bool(KEYPOINTS_KEY.search(_opening(path)))


def frame_files(path: Path) -> dict[int, Path]:
    """If it holds one frame, the files of all its video's frames, in the order of their numbers."""
    if not (own := _as_frame(path)):
        return {}
    matches = filter(None, (FRAME_NAME.fullmatch(each.name) for each in path.parent.iterdir()))
    alike = (each for each in matches if each.group(1, 3) == own.group(1, 3))
    return dict(sorted((int(each[2]), path.with_name(each[0])) for each in alike))


def other_frame_files(path: Path) -> list[Path]:
    return [each for each in frame_files(path).values() if each != path]


def title_of(path: Path) -> str:
    """Without the number of a frame."""
    match = _as_frame(path)
    return (match[1] or path.absolute().parent.name) if match else path.stem


def _as_frame(path: Path) -> re.Match[str] | None:
    """The title, the number and the ending of its name, if it holds one frame."""
    match = FRAME_NAME.fullmatch(path.name)
    return match if match and FRAME_OPENING.match(_opening(path)) else None


def _opening(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        opening = file.read(OPENING_BYTES)
        return opening.decode(json.detect_encoding(opening), errors="ignore")
    return ""
