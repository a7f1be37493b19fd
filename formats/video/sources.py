"""Reading a video or keypoints as a clip. That is slow, so it is a task, and this process remembers its results."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...character import Clip, RetargetError
from ...character.wording import advice
from ...retarget.progress import Task, complete, within
from ...video.capture import Capture, capture_video, check_length, fit_keypoints
from ...video.choosing import one_person
from ...video.estimator.weights import check_weights
from ...video.frames import open_video
from ...video.keypoints import NoPerson
from ...video.overlay import write_overlay
from ...video.performance import performer
from ...video.remarks import several_people
from ..atomic import atomic_write
from ..contents import FileContents, UnreadClip
from ..options import ReadOptions
from ..producers import POINTS, settle_rate
from .keypoint_files import read_keypoint_file
from .listing import other_frame_files, overlay_name, title_of

REMEMBERED_FRAMES = 200_000  # about 400 MB
DRAWING_SHARE = 0.15  # of the work, if there is an overlay

_captures: dict[Hashable, Capture | str] = {}  # or why there is none; the latest is last


def load_video(path: Path, options: ReadOptions) -> FileContents:
    video_seconds(path, options)
    return _contents(path, lambda: complete(prepare_video(path, options)))


def load_keypoints(path: Path, options: ReadOptions) -> FileContents:
    contents = _contents(path, lambda: complete(prepare_keypoints(path, options)))

    def seconds() -> float:
        numbers = list(read_keypoint_file(path).people)
        return (numbers[-1] - numbers[0]) / (options.fps or POINTS.fps)

    return replace(contents, clips=[replace(contents.clips[0], seconds=seconds)])


def video_seconds(path: Path, options: ReadOptions) -> float:
    """It also refuses whatever can be told before the wait."""
    seconds = float(open_video(path, options.fps).times[-1])
    check_length(path.name, seconds)
    check_weights(options.pose_model)
    return seconds


def prepare_video(path: Path, options: ReadOptions) -> Task[Capture]:
    """With an overlay, if the options name a folder for it."""
    if options.overlays:
        place = options.overlays / overlay_name(path)
        return _remembered(path, options, lambda: show_fit(path, replace(options, overlays=None), place))
    return _remembered(path, options, lambda: _watch_file(path, options))


def prepare_keypoints(path: Path, options: ReadOptions) -> Task[Capture]:
    return _remembered(path, options, lambda: _fit_file(path, options))


def show_fit(path: Path, options: ReadOptions, overlay: Path) -> Task[Capture]:
    """Write the video at `path` to `overlay`, with the fitted skeleton drawn over it."""
    video = open_video(path, options.fps)
    if overlay.suffix.lower() != ".mp4" or overlay.is_dir():
        raise RetargetError(f"'{overlay}' cannot take the video: name an .mp4 file.")
    if overlay.exists() and overlay.samefile(path):
        raise RetargetError(f"'{overlay}' is the video itself, and would be lost: write to another file.")
    with atomic_write(overlay) as draft:
        capture = yield from within(prepare_video(path, options), 0, 1 - DRAWING_SHARE)
        yield from within(write_overlay(video, capture, draft), 1 - DRAWING_SHARE, 1)
    return capture


def _contents(path: Path, capture: Callable[[], Capture]) -> FileContents:
    """The character has the clip's bones, at their usual lengths, so that to list them takes no time."""
    title = title_of(path)

    def read() -> Clip:
        return replace(capture().clip, name=title)

    return FileContents(lambda: performer(path.name), [UnreadClip(title, title, read)])


def _watch_file(path: Path, options: ReadOptions) -> Task[Capture]:
    video, stated = open_video(path, options.fps), open_video(path).fps if options.fps else None
    capture = yield from capture_video(video, options.person, options.pose_model)
    if stated is None or abs(video.fps / stated - 1) < 0.01:
        return capture
    said = f"'{path.name}' plays at {stated:.4g} frames a second, and was taken to be filmed at {video.fps:.4g}"
    return capture.with_warnings([said + advice("for its own speed, do without {source_fps}")])


def _fit_file(path: Path, options: ReadOptions) -> Task[Capture]:
    found = read_keypoint_file(path)
    fps, told = settle_rate(path.name, None, POINTS, options)
    numbers = list(found.people)
    check_length(path.name, (numbers[-1] - numbers[0]) / fps)
    first = numbers[0] if not 0 <= numbers[0] < REMEMBERED_FRAMES else 0  # some number their pictures from a million
    times = np.array([number - first for number in numbers]) / fps
    seen, count, followed = one_person(path.name, times, list(found.people.values()), options.person)
    capture = yield from fit_keypoints(path.name, replace(seen, size=found.size), fps)
    told += several_people(path.name, count, followed) if options.person is None else []
    return capture.with_warnings(told)


def _remembered(path: Path, options: ReadOptions, work: Callable[[], Task[Capture]]) -> Task[Capture]:
    files = [path, *other_frame_files(path)]
    key = (path.absolute(), options, *((stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, files)))
    if (known := _captures.pop(key, None)) is None:
        try:
            known = yield from work()
        except NoPerson as error:
            known = str(error)
    while sum(len(each.times) for each in _captures.values() if isinstance(each, Capture)) > REMEMBERED_FRAMES:
        del _captures[next(iter(_captures))]
    _captures[key] = known
    if isinstance(known, str):
        raise NoPerson(known)
    return known
