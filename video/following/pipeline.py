"""Following a video, on one screen."""

from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np
from scipy.interpolate import CubicSpline

from ...character import Character, Motion, RetargetError, limits
from ...character.anatomy import Anatomy, find_anatomy
from ...character.engine_bones import find_leaders, follow_leaders
from ...character.model import check_motion
from ...geometry import quaternions as quat
from ...geometry.vectors import Bools, Floats, unit
from ...retarget.keyed_bones import changed_bones, with_ancestors
from ...retarget.progress import Task, complete, within
from ...retarget.result import MapperSolution, Result
from ..camera import Camera
from ..frames import Pixels, Video
from .footage import Footage, PictureArray
from .ground import find_ground, footings, level_ground, levelled, usual_turn
from .matching.markers import PinnedMarkers
from .mending import track_all
from .model.paint import Paint
from .model.puppet import PuppetPose, SkinnedPuppet, make_puppet, stack_poses
from .opening.beginning import Beginning, find_beginning
from .opening.choice import FULL_FRAME
from .opening.start_poses import distinct_poses, with_arms_hanging
from .opening.views import Opening, view_of
from .options import FollowOptions
from .remarks import on_beginning, on_following, on_hidden, on_markers
from .smoothing import smoothed
from .tracking import Tracker
from .verdict import check_explained

MOST_FOLLOWED_FRAMES = 2_000
MARKER_NOISE, TRUSTED_MARKER = 1.5, 0.25  # pixels: alone, and where it is to overrule the automatic tracks
OUT_OF_VIEW = 0.03  # of the skin


@dataclass(frozen=True, eq=False, kw_only=True)
class VideoSetup:
    """What a scene knows of the video. Any of it may be missing."""

    camera: Camera | None = None  # at the video's own size
    start: Motion | None = None  # one frame: the pose that the video opens with, if it is not the rest pose
    markers: Floats | None = None  # (F, N, 2) pixels of the video, NaN where one is not seen
    poses: Motion | None = None  # frames of the character's own clips: the video may open near any of them
    paint: Paint | None = None  # the character's own colours


@dataclass(frozen=True, eq=False, kw_only=True)
class FollowedVideo(Result):
    """`motion` has an even rate. The other arrays are by frame of the video."""

    camera: Camera  # at the video's own size
    view: tuple[float, float] | None  # a fitted camera's bearing and elevation, in degrees
    guessed: Bools  # (F,)
    hidden: Bools  # (F, J) the bones that are guessed as the body hides them
    bone_pixels: Floats  # (F, J, 2, 2) where the video shows both ends of each joint's bone
    bone_sides: Floats  # (J,) 1 for the left, -1 for the right, 0 for the middle
    in_body: Bools  # for each bone of the skeleton, whether it goes with the body
    body_bone: int  # the one that carries those
    markers: int  # how many were followed

    def __str__(self) -> str:
        by = f", with {self.markers} marker{'s' * (self.markers > 1)}" if self.markers else ""
        through = "the scene's camera"
        if self.view:
            lens = self.camera.focal / max(self.camera.size) * FULL_FRAME
            bearing, elevation = map(round, self.view)
            through = f"a camera fitted at a view of {bearing}°, {elevation}° down, with a {lens:.0f} mm lens"
        return f"Followed {len(self.bone_sides)} joints{by}, through {through}."


def follow(
    character: Character,
    pictures: Pixels | None,
    fps: float,
    setup: VideoSetup | None = None,
    options: FollowOptions | None = None,
) -> FollowedVideo:
    """`pictures` are (F, height, width, 3) RGB at this rate. With None, the setup's markers alone are followed."""
    setup, options = setup or VideoSetup(), options or FollowOptions()
    if pictures is None:
        if setup.camera is None or setup.markers is None:
            raise RetargetError("With no pictures there is nothing to follow: give a camera and markers.")
        pictures = np.broadcast_to(np.uint8(0), (len(setup.markers), *setup.camera.size[::-1], 3))
        options = replace(options, camera="scene", markers_only=True)
    if pictures.dtype != np.uint8 or pictures.ndim != 4 or pictures.shape[3] != 3 or not 0 < fps < np.inf:
        raise RetargetError("The pictures cannot be followed: give (frames, height, width, 3) bytes, and their rate.")
    video = PictureArray(pictures, fps)
    return complete(follow_video(character, video, "the pictures", setup, options))


def follow_video(
    character: Character, video: Video | PictureArray, name: str, setup: VideoSetup, options: FollowOptions
) -> Task[FollowedVideo]:
    _check(character, video, name, setup, options)
    anatomy = find_anatomy(character)
    puppets = _puppets(anatomy, setup)
    if options.markers_only and setup.camera and options.camera != "fit":
        opening = Opening(puppets[0], setup.camera, puppets[0].unmoved, is_exact=True)
        beginning = Beginning(None, opening, is_fitted=False, likeness=1.0)
    else:
        beginning = yield from within(
            find_beginning(video, puppets, setup.camera, options, name, character.name), 0, 0.3
        )
    footage, opening, is_fitted = beginning.footage, beginning.opening, beginning.is_fitted
    tracker = yield from within(_tracked(video, footage, opening, setup.markers, options), 0.3, 0.97)
    poses, camera = yield from within(_whole_clip(tracker, beginning), 0.97, 1)

    camera, fps = camera.resized(video.size), options.fps or video.fps
    cut_off = _cut_off(opening.puppet, poses, camera)
    mismatched, unmarked, too_fast = tracker.mismatched(), tracker.unmarked(), tracker.too_fast()
    if not options.markers_only:
        check_explained(tracker, ~cut_off, name, character.name)
    bare_limbs = [character.skeleton.names[bone] for bone in tracker.bare_limbs()]
    skeleton, linkage, hidden = character.skeleton, opening.puppet.linkage, tracker.hidden() & ~cut_off[:, None]
    warnings = (
        *on_beginning(name, character.name, beginning, setup.camera is not None and options.camera == "auto"),
        *on_markers(name, tracker.markers.pinned, unmarked, bare_limbs),
        *on_following(name, character.name, mismatched, cut_off, too_fast),
        *on_hidden(name, [skeleton.names[bone] for bone in linkage.bones], hidden),
    )
    motion = _whole_motion(anatomy, opening.puppet, _at_rate(poses, video.times, fps, character), fps)
    resting = Motion(skeleton.positions[None], skeleton.rotations[None], fps)
    return FollowedVideo(
        motion=motion,
        keyed=with_ancestors(changed_bones(motion, resting, skeleton.parents, linkage.size), skeleton.parents),
        warnings=warnings,
        solution=MapperSolution(anatomy, anatomy, motion, {}),
        camera=camera,
        view=tuple(np.degrees(view_of(replace(opening, camera=camera)))) if is_fitted else None,
        guessed=mismatched | unmarked | cut_off | too_fast,
        hidden=hidden.dot(linkage.carries),
        bone_pixels=camera.project(opening.puppet.bone_ends(poses)),
        bone_sides=linkage.sides,
        in_body=linkage.carriers >= 0,
        body_bone=int(linkage.bones[0]),
        markers=int(tracker.markers.pinned.sum()),
    )


def _check(
    character: Character, video: Video | PictureArray, name: str, setup: VideoSetup, options: FollowOptions
) -> None:
    count, markers = len(video.times), setup.markers
    if character.skin is None or not len(character.skin.triangles):
        raise RetargetError(f"'{character.name}' has no mesh to match to the video: pick a character with a skin.")
    if count < 2:
        raise RetargetError(f"'{name}' has only one picture: pick a video in which something moves.")
    if count > MOST_FOLLOWED_FRAMES:
        raise RetargetError(f"'{name}' has {count:,} frames: cut it to {MOST_FOLLOWED_FRAMES:,} or fewer.")
    for motion in (setup.start, setup.poses):
        if motion is not None:
            check_motion(character, motion)
    if markers is not None and (markers.ndim != 3 or markers.shape[::2] != (count, 2)):
        raise RetargetError(f"The markers do not fit '{name}': give them as ({count}, markers, 2) pixels.")
    if options.markers_only and (markers is None or not np.isfinite(markers).any()):
        raise RetargetError(f"'{name}' has no markers to follow: track some in Blender's Movie Clip Editor.")
    if options.camera == "scene" and setup.camera is None:
        raise RetargetError(f"There is no camera in the scene of '{character.name}': add one, or have one fitted.")


def _puppets(anatomy: Anatomy, setup: VideoSetup) -> list[SkinnedPuppet]:
    """One for each pose that the video may open with."""
    skeleton, skin = anatomy.character.skeleton, anatomy.character.skin
    assert skin
    start = Motion(skeleton.positions[None], skeleton.rotations[None], 1) if setup.start is None else setup.start[:1]
    given = make_puppet(anatomy, skin, start, setup.paint)

    def starting(pose: Motion, is_from_a_clip: bool) -> SkinnedPuppet:
        return replace(make_puppet(anatomy, skin, pose, coat=given.coat), is_from_a_clip=is_from_a_clip)

    relaxed = with_arms_hanging(anatomy, given)
    own = [] if setup.poses is None else distinct_poses(given, setup.poses)
    return [given, *([] if relaxed is None else [starting(relaxed, False)]), *(starting(pose, True) for pose in own)]


def _tracked(
    video: Video | PictureArray,
    footage: Footage | None,
    opening: Opening,
    markers: Floats | None,
    options: FollowOptions,
) -> Task[Tracker]:
    count, size = len(video.times), opening.camera.size
    tracks = np.zeros((count, 0, 2)) if markers is None else markers * max(size) / max(video.size)
    backdrop = None if options.markers_only or footage is None else footage.backdrop
    pinned = PinnedMarkers(tracks, TRUSTED_MARKER if backdrop else MARKER_NOISE)
    tracker = Tracker(opening.puppet, opening.camera, video.times, backdrop, pinned)
    pictures = video.frames(size) if backdrop else repeat(None, count)
    yield from track_all(tracker, opening if backdrop else replace(opening, is_exact=True), pictures)
    if not backdrop and not pinned.pinned.any():
        raise RetargetError(
            "None of the markers starts on the character: put the scene's camera and the pose as the video opens."
        )
    return tracker


def _whole_clip(tracker: Tracker, beginning: Beginning) -> Task[tuple[PuppetPose, Camera]]:
    """Smooth, with its feet planted. A camera that was fitted is turned until the floor is level."""
    puppet, camera, times = tracker.puppet, tracker.camera, tracker.times
    tracked, evidence = stack_poses([each.pose for each in tracker.frames]), [each.evidence for each in tracker.frames]
    poses = yield from within(smoothed(puppet, tracked, evidence, times, []), 0, 0.5)
    usual = quat.IDENTITY if beginning.opening.is_exact else usual_turn(puppet, poses)
    ground = find_ground(puppet, poses, camera, usual) if beginning.is_fitted else level_ground(puppet)
    planted = footings(puppet, tracked, poses, camera, ground, times)
    poses = yield from within(smoothed(puppet, tracked, evidence, times, planted), 0.5, 1)
    return levelled(puppet, poses, camera, ground, usual) if beginning.is_fitted else (poses, camera)


def _cut_off(puppet: SkinnedPuppet, poses: PuppetPose, camera: Camera) -> Bools:
    points = puppet.scattered[:: len(puppet.scattered) // 300]
    pixels = camera.project(
        np.array([points.among(puppet.vertices(poses[frame])) for frame in range(len(poses.shift))])
    )
    return np.asarray(((pixels < 0) | (pixels > camera.size)).any(-1).mean(1) > OUT_OF_VIEW)


def _at_rate(poses: PuppetPose, times: Floats, fps: float, character: Character) -> PuppetPose:
    count = max(round(times[-1] * fps), 1) + 1
    limits.check_frames(character.name, count, len(character.skeleton))
    at = np.minimum(np.arange(count) / fps, times[-1])
    return PuppetPose(CubicSpline(times, poses.shift)(at), unit(CubicSpline(times, quat.continuous(poses.turns))(at)))


def _whole_motion(anatomy: Anatomy, puppet: SkinnedPuppet, poses: PuppetPose, fps: float) -> Motion:
    skeleton, motion = anatomy.character.skeleton, puppet.motion(poses, fps)
    return follow_leaders(skeleton, motion, find_leaders(skeleton, anatomy.roles)) if anatomy.roles else motion
