"""From each frame's pose to the next."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import binary_opening, median_filter

from ...geometry.vectors import Bools, Floats, length
from ..camera import Camera
from ..extra import library
from ..frames import Pixels
from .matching.backdrop import Backdrop
from .matching.flow import as_seen_in, track
from .matching.markers import PinnedMarkers
from .matching.outlines import OutlineMatcher
from .matching.picture_fit import Match, PictureFit
from .matching.shading import shaded
from .model.equations import PosedPuppet, Quadratic, posture, pull, stiffness_of, strides
from .model.puppet import PuppetPose, SkinnedPuppet, stack_poses
from .model.raster import box_round, cropped, rasterise

MOMENTUM = 0.15  # seconds over which a joint's speed is taken to die away
# Plays a second by which a joint's speed may differ from what was expected: so many times its usual speed, in limits.
SURPRISE_OF_SPEED, LEAST_SURPRISE, MOST_SURPRISE = 2.0, 5.0, 20.0
PACE_FRAMES = 2  # over which that speed is taken
TOO_FAST, FAST_FOR = 0.5, 5  # plays a frame, for most of so many frames
ROUND_TOLERANCES = (8.0, 3.0, 2.0)  # pixels, for each time that a frame is drawn and matched
STEPS_A_ROUND = 3
ROOM_TO_MOVE = 32  # pixels round the model that are looked at
MARKER_TOLERANCE = 4.0  # times a round's: to catch a quick limb on the first, and to overrule the automatic tracks
# How much less the outlines agree than on the best frame:
TOO_POOR_TO_LEARN, GUESSING = 0.05, 0.2
BARELY_SEEN, LONG_HIDDEN = 0.1, 0.3  # of what faces the camera; seconds
GIVEN_POSE = 1e4  # times the prior
FOUND_ELSEWHERE = 0.8  # radians from one frame to the next


@dataclass(frozen=True, eq=False)
class FittedFrame:
    """What is kept of every frame."""

    pose: PuppetPose
    evidence: Quadratic
    agreement: float  # of the model's outline and the subject's; 1 without pictures
    hidden: Bools  # for each limb, whether the picture shows next to nothing of its outer half


@dataclass(frozen=True, eq=False)
class FrameLook:
    """At the part of one frame that is round the model."""

    frame: int
    box: tuple[slice, slice]
    camera: Camera
    fit: PictureFit | None

    @property
    def corner(self) -> Floats:
        return np.array([self.box[1].start, self.box[0].start], float)


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """With its pictures, which are kept only for a while."""

    look: FrameLook
    fitted: FittedFrame
    match: Match | None

    @property
    def cost(self) -> float:
        return self.match.cost if self.match else 0.0


class Tracker:
    """Follows pictures, markers or both."""

    def __init__(
        self, puppet: SkinnedPuppet, camera: Camera, times: Floats, backdrop: Backdrop | None, markers: PinnedMarkers
    ) -> None:
        self.puppet, self.camera, self.times, self.backdrop, self.markers = puppet, camera, times, backdrop, markers
        self.frames: list[FittedFrame] = []
        self._stiffness = stiffness_of(puppet.linkage)
        self._best_agreement = 0.0

    def begin(self, pose: PuppetPose, picture: Pixels | None, is_exact: bool) -> TrackedFrame:
        """On the first frame."""
        look = self._look(0, pose, picture, None)
        if self.backdrop and look.fit and picture is not None:
            self.backdrop.learn(picture, look.box, look.fit.raster(pose).covered)
            look = self._look(0, pose, picture, None)
        given = _judged(look, pose, Quadratic(GIVEN_POSE * self._stiffness, np.zeros(len(self._stiffness))))
        first = given if is_exact else self.solved(look, pose, given, is_beside=False)
        self.keep(first, picture)
        return first

    def advanced(self, last: TrackedFrame, picture: Pixels | None) -> TrackedFrame:
        """To the frame after the last one that was kept."""
        frame, before = len(self.frames), self.frames[max(len(self.frames) - 2, 0)].pose
        expected = self.carried_on(before, last.fitted.pose, frame - 1, frame)
        inertia = stiffness_of(self.puppet.linkage, self._surprise(frame - 1) * self._seconds(frame))
        return self.solved(self._look(frame, expected, picture, last), expected, last, inertia=inertia)

    def carried_on(self, before: PuppetPose, pose: PuppetPose, frame: int, to: int) -> PuppetPose:
        """From a frame to one beside it. A joint that has been found elsewhere since `before` has no speed."""
        step, seconds = pose.since(before), abs(self.times[to] - self.times[frame])
        turns = step[3:].reshape(-1, 3)
        turns[length(turns) > FOUND_ELSEWHERE] = 0
        return pose.stepped(step * seconds / self._seconds(max(frame, 2 * frame - to)) * np.exp(-seconds / MOMENTUM))

    def solved(
        self,
        look: FrameLook,
        expected: PuppetPose,
        other: TrackedFrame,
        is_beside: bool = True,
        inertia: Floats | None = None,
    ) -> TrackedFrame:
        """In the light of the `other` frame. One that `is_beside` it is most alike, so the first round matches that."""
        posed, fit, seen = PosedPuppet(self.puppet, expected), look.fit, other.match and other.match.model
        if inertia is None:
            inertia = self._stiffness / (MOST_SURPRISE * self._seconds(look.frame)) ** 2
        for number, tolerance in list(enumerate(ROUND_TOLERANCES))[not is_beside :]:
            leeway = tolerance * (MARKER_TOLERANCE if fit or not number else 1)
            pixels = look.camera.project(posed.vertices)
            tracks, matcher = self.markers.sightings(look.frame, pixels, look.corner, leeway), None
            if fit and seen:
                raster = rasterise(posed.vertices, self.puppet.triangles, look.camera)
                model = shaded(self.puppet, raster, fit.cutout, seen.lighting)
                drawing = model.drawing if number else as_seen_in(seen, model)
                tracks += track(model, drawing, tolerance, in_detail=number != 1)
                matcher = OutlineMatcher(raster, model.outline)
            for step in range(STEPS_A_ROUND):
                outlines = matcher.sightings(posed.vertices, tolerance) if matcher and (number or step) else []
                evidence = posed.misfit(look.camera, tracks + outlines)
                cost = evidence + posture(self.puppet.linkage, posed.pose) + pull(posed.pose, expected, inertia)
                move = cost.best_step()
                posed = PosedPuppet(self.puppet, posed.pose.stepped(move))
        return _judged(look, posed.pose, Quadratic(evidence.hessian, evidence.gradient + evidence.hessian.dot(move)))

    def keep(self, tracked: TrackedFrame, picture: Pixels | None) -> None:
        """As the next frame. The markers and the backdrop learn from it."""
        look, fitted = tracked.look, tracked.fitted
        self.frames.append(fitted)
        self._best_agreement = max(self._best_agreement, fitted.agreement)
        raster = tracked.match and tracked.match.model.raster
        raster = raster or rasterise(self.puppet.vertices(fitted.pose), self.puppet.triangles, look.camera)
        self.markers.note(look.frame, raster, look.corner)
        if self.backdrop and picture is not None and fitted.agreement > self._best_agreement - TOO_POOR_TO_LEARN:
            self.backdrop.learn(picture, look.box, raster.covered)

    def mismatched(self) -> Bools:
        """(F,) the frames on which the model's outline has left the subject's."""
        return np.array([each.agreement for each in self.frames]) < self._best_agreement - GUESSING

    def unmarked(self) -> Bools:
        """(F,) the frames that nothing was followed on."""
        return ~np.isfinite(self.markers.tracks[:, self.markers.pinned]).any((1, 2)) & (self.backdrop is None)

    def too_fast(self) -> Bools:
        """(F,) the frames that the joints reach by larger steps than the automatic tracks can be trusted over."""
        steps = strides(self.puppet.linkage, stack_poses([each.pose for each in self.frames]))
        usual = median_filter(np.append(steps[0], steps), FAST_FOR, mode="constant")
        return np.asarray(usual > TOO_FAST) & (self.backdrop is not None)

    def bare_limbs(self) -> list[int]:
        """The middle bone of each limb whose outer half nothing was followed on."""
        linkage, marked = self.puppet.linkage, self.markers.pins.among(self.puppet.influences).max(0, initial=0) > 0.5
        return [] if self.backdrop else linkage.bones[linkage.middles[~marked[linkage.middles]]].tolist()

    def hidden(self) -> Bools:
        """(F, J) by the middle joint of each limb, the frames on which it stays hidden too long to be bridged."""
        linkage, frames = self.puppet.linkage, np.ones((max(round(LONG_HIDDEN / self._seconds(1)), 1), 1), bool)
        hidden = np.zeros((len(self.frames), len(linkage)), bool)
        if self.backdrop and linkage.limbs:
            hidden[:, linkage.middles] = binary_opening([each.hidden for each in self.frames], frames)
        return hidden

    def _seconds(self, frame: int) -> float:
        """Since the frame before it."""
        return float(np.diff(self.times[np.clip(frame, 1, len(self.times) - 1) - 1 :][:2])[0])

    def _surprise(self, last: int) -> Floats:
        """(J, 3) about each joint's axes, by its limb's speed up to that frame. At first, any limb may be fast."""
        linkage, earlier = self.puppet.linkage, last - PACE_FRAMES
        if earlier < 0:
            surprise = np.full_like(linkage.play, LEAST_SURPRISE)
            for limb in linkage.limbs:
                surprise[limb, 0] = MOST_SURPRISE
            return surprise
        turns = self.frames[last].pose.since(self.frames[earlier].pose)[3:].reshape(-1, 3)
        speeds = np.einsum("jai,ji->ja", linkage.axes, turns) / linkage.play / (self.times[last] - self.times[earlier])
        usual = np.sqrt(linkage.alike.dot(speeds**2) / linkage.alike.sum(1, keepdims=True))
        return np.asarray(np.clip(SURPRISE_OF_SPEED * usual, LEAST_SURPRISE, MOST_SURPRISE))

    def _look(self, frame: int, pose: PuppetPose, picture: Pixels | None, last: TrackedFrame | None) -> FrameLook:
        """The box takes in where the subject was on the last frame, as a limb of the model may have missed it."""
        pixels = around = self.camera.project(self.puppet.vertices(pose))
        if last and last.look.fit:
            around = np.vstack([pixels, last.look.fit.outline.pixels + last.look.corner])
        box = box_round(around, ROOM_TO_MOVE, self.camera.size)
        look = FrameLook(frame, box, cropped(self.camera, box), None)
        if not self.backdrop or picture is None:
            return look
        cutout = self.backdrop.cutout(picture, box)
        cutout = replace(cutout, silhouette=_patches_at(cutout.silhouette, pixels - look.corner))
        return replace(look, fit=PictureFit(self.puppet, look.camera, cutout))


def _judged(look: FrameLook, pose: PuppetPose, evidence: Quadratic) -> TrackedFrame:
    if not look.fit:
        return TrackedFrame(look, FittedFrame(pose, evidence, 1.0, np.zeros(0, bool)), None)
    match, puppet = look.fit.match(pose), look.fit.puppet
    raster, middles = match.model.raster, puppet.linkage.middles
    outer = puppet.influences[:, middles][puppet.triangles[:, 0]] > 0.5
    shown = np.bincount(raster.shown[raster.covered], minlength=len(outer)).dot(outer)
    hidden = shown < BARELY_SEEN * np.abs(raster.areas).dot(outer) / 2
    return TrackedFrame(look, FittedFrame(pose, evidence, match.agreement, hidden), match)


def _patches_at(found: Bools, pixels: Floats) -> Bools:
    """Those that any of (N, 2) pixels lies on or beside. The others are something else that moves."""
    cv2 = library("cv2")
    count, labels = cv2.connectedComponents(cv2.dilate(found.view(np.uint8), np.ones((7, 7), np.uint8)))
    x, y = np.clip(pixels, 0, np.array(found.shape[::-1]) - 1).astype(int).T
    return np.asarray(found & (np.bincount(labels[y, x], minlength=count) > 0)[labels])
