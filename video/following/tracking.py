"""From each frame's pose to the next."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.ndimage import median_filter

from ...geometry import quaternions as quat
from ...geometry.vectors import Bools, Floats
from ...retarget.progress import Task
from ..camera import Camera
from ..extra import library
from ..frames import Pixels
from .matching.appearance import Cutout, KeyFrame, draw, track
from .matching.backdrop import Backdrop
from .matching.limb_search import search_limbs
from .matching.markers import PinnedMarkers
from .matching.outlines import OutlineMatcher, agreement, outline_of
from .matching.silhouette_fit import SilhouetteFit
from .model.equations import PosedPuppet, Quadratic, posture, pull, stiffness_of, strides
from .model.puppet import PuppetPose, SkinnedPuppet, stack_poses
from .model.raster import Raster, box_round, cropped, rasterise

MOMENTUM = 0.15  # seconds over which a joint's speed is taken to die away
# Plays a second by which a joint's speed may differ from what was expected: so many times its usual speed, in limits.
SURPRISE_OF_SPEED, LEAST_SURPRISE, MOST_SURPRISE = 2.0, 5.0, 20.0
PACE_FRAMES = 2  # over which that speed is taken
TOO_FAST, FAST_FOR = 0.5, 5  # plays a frame, for most of so many frames
ROUND_TOLERANCES = (8.0, 3.0, 2.0)  # pixels, for each time that a frame is drawn and matched
STEPS_A_ROUND = 3
ROOM_TO_MOVE = 32  # pixels round the model that are looked at
MARKER_TOLERANCE = 4.0  # times a round's: to catch a quick limb on the first, and to overrule the automatic tracks
MOST_KEY_FRAMES = 8
NEW_SKIN = 0.06  # of what is seen: a frame that shows so much for the first time becomes a key frame
# How much less the outlines agree than they did on the frame that it began on:
LIMB_LOST = 0.03  # a limb is looked for, and the frame is no key frame
GUESSING = 0.2
MOST_RETRACED = 12  # frames
LOST_LIMB_GAIN = 1.0  # pixels
GIVEN_POSE = 1e4  # times the prior
FOUND_ELSEWHERE = 0.3  # radians: a joint that is found this far from where it was tracked has no speed to go on with


@dataclass(frozen=True, eq=False)
class FittedFrame:
    pose: PuppetPose
    evidence: Quadratic
    agreement: float  # of the model's outline and the subject's; 1 without pictures
    openness: float  # as a raster's


@dataclass(frozen=True, eq=False)
class _Look:
    """At the part of one frame that is round the model."""

    frame: int
    box: tuple[slice, slice]
    camera: Camera
    cutout: Cutout | None

    @property
    def corner(self) -> Floats:
        return np.array([self.box[1].start, self.box[0].start], float)


class Tracker:
    """Follows pictures, markers or both."""

    def __init__(
        self, puppet: SkinnedPuppet, camera: Camera, times: Floats, backdrop: Backdrop | None, markers: PinnedMarkers
    ) -> None:
        self.puppet, self.camera, self.times, self.backdrop, self.markers = puppet, camera, times, backdrop, markers
        self.fitted: dict[int, FittedFrame] = {}
        self._stiffness = stiffness_of(puppet.linkage)
        self._velocity = np.zeros(len(self._stiffness))
        self._blank = np.zeros(3, np.uint8)
        self._keys: list[KeyFrame] = []
        self._latest: dict[int, KeyFrame] = {}  # the frame that it began on, and the last one
        self._lost: deque[_Look] = deque(maxlen=MOST_RETRACED)
        self._usual = 1.0  # the agreement of the frame that it began on

    @property
    def frames(self) -> list[FittedFrame]:
        return [self.fitted[frame] for frame in sorted(self.fitted)]

    def begin(self, frame: int, pose: PuppetPose, picture: Pixels | None, is_exact: bool) -> None:
        """From a frame whose pose is given. Every frame that was tracked before is forgotten."""
        self.fitted, self._keys, self._latest = {}, [], {}
        self._lost.clear()
        look = self._look(frame, pose, picture)
        raster = self._raster(pose, look)
        if self.backdrop and picture is not None:
            self.backdrop.learn(picture, look.box, raster.covered)
            self._blank = _unlike_any_of(picture[look.box][raster.covered])
            look = self._look(frame, pose, picture)
        fitted = _judged(pose, Quadratic(GIVEN_POSE * self._stiffness, 0 * self._velocity), raster, look)
        self._usual = fitted.agreement
        self._keep(fitted, raster, look, picture)
        if not is_exact:
            evidence = self._solved(look, pose, GIVEN_POSE * self._stiffness, [])[0].evidence
            self.fitted[frame] = replace(fitted, evidence=evidence)

    def advance(self, frame: int, last: int, picture: Pixels | None) -> Task[None]:
        """From the frame `last`, which is beside it: either the one that was tracked last, or the one it began on."""
        before, seconds = self.fitted[last].pose, abs(self.times[frame] - self.times[last])
        if last == next(iter(self.fitted)):
            other = self.fitted.get(2 * last - frame)
            self._velocity = before.since(other.pose) / seconds if other else 0 * self._velocity
        expected = before.stepped(self._velocity * seconds * np.exp(-seconds / MOMENTUM))
        latest = [self._latest[last]] if self._latest else []
        look = self._look(frame, expected, picture, latest)
        inertia = stiffness_of(self.puppet.linkage, self._surprise(last, last - PACE_FRAMES * (frame - last)) * seconds)
        fitted, raster = self._solved(look, expected, inertia, latest)
        tracked, was_lost = fitted.pose, self._is_lost(self.fitted[last])
        if self._is_lost(fitted):
            fitted, raster = (yield from self._recovered(look, expected, fitted, inertia)) or (fitted, raster)
        self._velocity = fitted.pose.since(before) / seconds
        if was_lost:
            jumps = quat.angle(quat.relative(tracked.turns, fitted.pose.turns))
            self._velocity[3:].reshape(-1, 3)[jumps > FOUND_ELSEWHERE] = 0
        self._keep(fitted, raster, look, picture)
        if self._is_lost(fitted):
            self._lost.append(look)
        else:
            yield from self._retrace(frame, seconds)

    def silhouette_fit(self, frame: int, picture: Pixels | None) -> SilhouetteFit:
        """Of a frame that has been tracked, with no colours that a wrong pose may have given the model."""
        return replace(self._fit(self._look(frame, self.fitted[frame].pose, picture)), keys=())

    def mismatched(self) -> Bools:
        """(F,) the frames on which the model's outline has left the subject's."""
        return np.array([each.agreement for each in self.frames]) < self._usual - GUESSING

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
        middles = [limb[(len(limb) - 1) // 2] for limb in linkage.limbs if not self.backdrop]
        return [int(linkage.bones[joint]) for joint in middles if not marked[joint]]

    def _solved(
        self, look: _Look, expected: PuppetPose, inertia: Floats, latest: list[KeyFrame]
    ) -> tuple[FittedFrame, Raster]:
        """The first round matches the `latest` frame, which is most alike; the rest key frames, which cannot drift."""
        posed, cutout = PosedPuppet(self.puppet, expected), look.cutout
        outline = cutout and outline_of(cutout.silhouette)
        for number, tolerance in list(enumerate(ROUND_TOLERANCES))[bool(cutout and not latest) :]:
            leeway = tolerance * (MARKER_TOLERANCE if cutout or not number else 1)
            pixels = look.camera.project(posed.vertices)
            tracks, matcher = self.markers.sightings(look.frame, pixels, look.corner, leeway), None
            if cutout and outline:
                raster = rasterise(posed.vertices, self.puppet.triangles, look.camera)
                keys = self._keys + latest if number else latest + self._keys
                tracks += track(raster, draw(raster, keys, cutout), cutout, tolerance)
                matcher = OutlineMatcher(raster, outline)
            for step in range(STEPS_A_ROUND):
                outlines = matcher.sightings(posed.vertices, tolerance) if matcher and (number or step) else []
                evidence = posed.misfit(look.camera, tracks + outlines)
                cost = evidence + posture(self.puppet.linkage, posed.pose) + pull(posed.pose, expected, inertia)
                move = cost.best_step()
                posed = PosedPuppet(self.puppet, posed.pose.stepped(move))
        evidence = Quadratic(evidence.hessian, evidence.gradient + evidence.hessian.dot(move))
        raster = self._raster(posed.pose, look)
        return _judged(posed.pose, evidence, raster, look), raster

    def _surprise(self, last: int, earlier: int) -> Floats:
        """(J, 3) about each joint's axes, by its limb's speed between two frames. At first, any limb may be fast."""
        linkage = self.puppet.linkage
        if earlier not in self.fitted:
            surprise = np.full_like(linkage.play, LEAST_SURPRISE)
            for limb in linkage.limbs:
                surprise[limb, 0] = MOST_SURPRISE
            return surprise
        turns = self.fitted[last].pose.since(self.fitted[earlier].pose)[3:].reshape(-1, 3)
        speeds = np.einsum("jai,ji->ja", linkage.axes, turns) / linkage.play / (self.times[last] - self.times[earlier])
        usual = np.sqrt(linkage.alike.dot(speeds**2) / linkage.alike.sum(1, keepdims=True))
        return np.asarray(np.clip(SURPRISE_OF_SPEED * usual, LEAST_SURPRISE, MOST_SURPRISE))

    def _is_lost(self, fitted: FittedFrame) -> bool:
        return fitted.agreement < self._usual - LIMB_LOST

    def _recovered(
        self, look: _Look, expected: PuppetPose, fitted: FittedFrame, inertia: Floats
    ) -> Task[tuple[FittedFrame, Raster] | None]:
        """A limb that was hidden, or quick, may have come out far from where it was expected."""
        fit = self._fit(look, expected)
        found, _ = yield from search_limbs(fit, fitted.pose, look.frame, LOST_LIMB_GAIN)
        if found is fitted.pose:
            return None
        other, raster = self._solved(look, found, inertia, [])
        return (other, raster) if fit.cost(other.pose) < fit.cost(fitted.pose) else None

    def _retrace(self, frame: int, seconds: float) -> Task[None]:
        """Back from a frame that fits, through those before it on which a limb was lost, for as long as that helps."""
        lost, expected, latest = list(self._lost), self.fitted[frame].pose, self._latest.get(frame)
        inertia = self._stiffness / (MOST_SURPRISE * seconds) ** 2
        self._lost.clear()
        for look in reversed(lost):
            if abs(look.frame - frame) != 1 or not (latest and look.cutout):
                return
            other, raster = self._solved(look, expected, inertia, [latest])
            if self._is_lost(other):
                other, raster = (yield from self._recovered(look, expected, other, inertia)) or (other, raster)
            if (fit := self._fit(look)).cost(other.pose) > fit.cost(self.fitted[look.frame].pose):
                return
            self.fitted[look.frame] = other
            expected = other.pose.stepped(other.pose.since(self.fitted[frame].pose) * np.exp(-seconds / MOMENTUM))
            frame, latest = look.frame, KeyFrame(look.cutout, raster, look.corner)
            yield 1

    def _fit(self, look: _Look, expected: PuppetPose | None = None) -> SilhouetteFit:
        assert look.cutout
        return SilhouetteFit(
            self.puppet, look.camera, look.cutout.picture, look.cutout.silhouette, expected, self._keys
        )

    def _look(self, frame: int, pose: PuppetPose, picture: Pixels | None, latest: Sequence[KeyFrame] = ()) -> _Look:
        """The box takes in where the subject was on the latest frame, as a limb of the model may have missed it."""
        pixels = self.camera.project(self.puppet.vertices(pose))
        box = box_round(np.vstack([pixels, *(key.extent for key in latest)]), ROOM_TO_MOVE, self.camera.size)
        cutout = None
        if self.backdrop and picture is not None:
            silhouette = _patches_at(self.backdrop.silhouette(picture, box), pixels - [box[1].start, box[0].start])
            cutout = Cutout(picture[box].copy(), silhouette, self._blank)
        return _Look(frame, box, cropped(self.camera, box), cutout)

    def _raster(self, pose: PuppetPose, look: _Look) -> Raster:
        return rasterise(self.puppet.vertices(pose), self.puppet.triangles, look.camera)

    def _keep(self, fitted: FittedFrame, raster: Raster, look: _Look, picture: Pixels | None) -> None:
        self.fitted[look.frame], cutout = fitted, look.cutout
        self.markers.note(look.frame, raster, look.corner)
        if not cutout or not self.backdrop or picture is None:
            return
        key = KeyFrame(cutout, raster, look.corner)
        self._latest = dict(islice(self._latest.items(), 1)) | {look.frame: key}
        if not self._is_lost(fitted):
            self.backdrop.learn(picture, look.box, raster.covered)
            seen = raster.covered & cutout.silhouette
            has_room = len(self._keys) < MOST_KEY_FRAMES
            if has_room and (seen & ~draw(raster, self._keys, cutout).known).sum() > NEW_SKIN * seen.sum():
                self._keys.append(key)


def _judged(pose: PuppetPose, evidence: Quadratic, raster: Raster, look: _Look) -> FittedFrame:
    agreeing = agreement(raster.covered, look.cutout.silhouette) if look.cutout else 1.0
    return FittedFrame(pose, evidence, agreeing, raster.openness)


def _patches_at(found: Bools, pixels: Floats) -> Bools:
    """Those that any of (N, 2) pixels lies on or beside. The others are something else that moves."""
    cv2 = library("cv2")
    count, labels = cv2.connectedComponents(cv2.dilate(found.view(np.uint8), np.ones((7, 7), np.uint8)))
    x, y = np.clip(pixels, 0, np.array(found.shape[::-1]) - 1).astype(int).T
    return np.asarray(found & (np.bincount(labels[y, x], minlength=count) > 0)[labels])


def _unlike_any_of(colours: Pixels) -> Pixels:
    """The grey that fewest of (N, 3) colours are near to in brightness."""
    greys = np.arange(0, 256, 32)
    nearness = np.exp(-(((colours.mean(1)[:, None] - greys) / 40) ** 2)).sum(0)
    return np.full(3, greys[nearness.argmin()], np.uint8)
