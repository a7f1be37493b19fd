"""Following one person through a video."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from ...character import RetargetError
from ...geometry import curves
from ...geometry.vectors import Bools, Floats, length
from ...retarget.progress import Task, within
from ..frames import Pixels, Video
from ..keypoints import KEYPOINTS, Keypoints, NoPerson
from ..panning import Panning
from ..remarks import no_such_person, nobody
from .networks import Crop, PoseNetworks
from .people import Person, are_one, find_people, is_human, is_there, whole_and_tiles

WATCHED_SIDE = 1280  # pixels: a larger video is scaled down
HIGHEST_RATE = 61.0  # frames a second that are looked at
ROLL_CALL_EVERY, ROLL_CALLS = 0.7, 4  # seconds; how often the people are counted once there is one
JUDGED_FRAMES, OFTEN_HUMAN = 12, 0.25  # at most, all through the video; the share of them that show a person
OTHER_CLOTHES = 0.35  # colours that differ by more are another person's
CHANGED_LOOKS = 0.12  # colours that differ by more may be someone else's
LOOKING_ABOUT, LOOKING_AGAIN = 0.5, 0.15  # seconds between looks for newcomers; and if the colours have changed
LOOKS_SECONDS, DOUBTING_SECONDS = 1.0, 4.0  # in which new colours become the person's own; and if they differ so
MIXED_LOOKS, LONGEST_PASSING = 0.6, 1.5  # a share of the difference from someone else's colours; seconds
OUT_OF_PICTURE = 1e-3  # the confidence of the network's guess at a keypoint there
SURE_TO_BE_NEAR, PERSONS_SPEED = 0.5, 2.5  # crop radii from where a lost person should be; and more each second


@dataclass(frozen=True, eq=False)
class RollCall:
    """The people of the early frame that shows the most of them, from left to right."""

    frame: int
    people: list[Person]
    followed: int  # which of them, from 0


def watch(video: Video, networks: PoseNetworks, person: int | None) -> Task[tuple[Keypoints, RollCall]]:
    """The `person` counts from 1 on the left; with None, it is the largest. Pixels are those of `watched_size`."""
    call = yield from within(_roll_call(video, networks, person), 0, 0.03)
    size, numbers = watched_size(video), _watched_frames(video)
    tracker, panning = _Tracker(networks, call, size), Panning(size)
    pixels, shape = (np.zeros((len(numbers), len(KEYPOINTS), axes)) for axes in (2, 3))
    confidence, times, last = np.zeros(pixels.shape[:2]), list[float](), None
    people, verdicts = dict[int, Person](), list[bool]()
    with closing(video.frames(size, set(numbers))) as pictures:
        for number, picture in zip(numbers, pictures, strict=True):
            if picture is last:
                continue  # a damaged frame, or the second field of an interlaced one
            i, time, last = len(times), float(video.times[number]), picture
            times.append(time)
            panning.add(picture, time, tracker.person.crop)
            if panning.cuts[-1:] == [time]:
                tracker.forget_place()
            if found := tracker.follow(picture, time, mirrored=bool(i % 2)):
                if len(people) * JUDGED_FRAMES >= len(verdicts) * len(numbers):
                    verdicts.append(is_human(networks, picture, found))
                people[i], pixels[i], shape[i] = found, found.sighting.pixels, found.sighting.shape
                is_inside = ((pixels[i] >= 0) & (pixels[i] <= size)).all(1)
                confidence[i] = np.where(is_inside, np.maximum(found.sighting.confidence, 0.05), OUT_OF_PICTURE)
            yield 0.03 + 0.97 * number / video.count
    if sum(verdicts) < OFTEN_HUMAN * len(verdicts):  # in a long video, an animal passes for one now and then
        raise NoPerson(nobody(video.path.name))
    pixels, shape, confidence = (each[: len(times)] for each in (pixels, shape, confidence))
    confidence[_behind_another(people, tracker.others, np.array(times))] = 0
    clarity = float(np.median([each.sighting.clarity for each in people.values() or call.people]))
    return Keypoints(np.array(times), pixels, confidence, size, shape, panning.turns(), (*panning.cuts,), clarity), call


def _behind_another(people: dict[int, Person], others: list[Floats], times: Floats) -> Bools:
    """The short stretches on which the person, as seen on each frame, has in part the colours of someone else."""
    is_mixed = np.zeros(len(times), bool)
    if people and others:
        usual = np.median([person.colours for person in people.values()], axis=0)
        for frame, person in people.items():
            is_mixed[frame] = person.unlike(usual) > max(
                CHANGED_LOOKS / 2, MIXED_LOOKS * min(map(person.unlike, others))
            )
    for run in curves.runs(is_mixed):
        is_mixed[run] = times[run.stop - 1] - times[run.start] < LONGEST_PASSING
    return is_mixed


def watched_size(video: Video) -> tuple[int, int]:
    return video.size_within(WATCHED_SIDE)


def _watched_frames(video: Video) -> list[int]:
    """The first of each tick of `HIGHEST_RATE`, and the last."""
    firsts = np.unique(np.floor(video.times * HIGHEST_RATE + 0.25), return_index=True)[1]
    return sorted({*firsts.tolist(), video.count - 1})


def _roll_call(video: Video, networks: PoseNetworks, person: int | None) -> Task[RollCall]:
    size, every = watched_size(video), min(ROLL_CALL_EVERY, max(video.times[-1] / ROLL_CALLS, 0.1))
    numbers = np.unique(np.floor(video.times / every), return_index=True)[1].tolist()
    calls: list[RollCall] = []
    with closing(video.frames(size, set(numbers))) as pictures:
        for number, picture in zip(numbers, pictures, strict=True):
            people = _humans(networks, picture, size, levels=2) or _humans(networks, picture, size, levels=3)
            if people or calls:
                calls.append(RollCall(number, people, 0))
            yield number / video.count
            if len(calls) >= ROLL_CALLS and max(len(call.people) for call in calls) >= (person or 1):
                break
    if not calls:
        raise NoPerson(nobody(video.path.name))
    counts = sorted(len(call.people) for call in calls)
    count = counts[-2] if counts[1:] and counts[-2] >= (person or 1) else counts[-1]  # one sighting may be a phantom
    call = next(call for call in calls if len(call.people) == count)
    if person is None:
        return replace(call, followed=int(np.argmax([each.crop.radius for each in call.people])))
    if person > len(call.people):
        raise RetargetError(no_such_person(video.path.name, len(call.people), person))
    return replace(call, followed=person - 1)


def _humans(networks: PoseNetworks, picture: Pixels, size: tuple[int, int], levels: int) -> list[Person]:
    found = find_people(networks, picture, [*whole_and_tiles(size, levels)])
    return [each for each in found if is_human(networks, picture, each)]


class _Tracker:
    """Each frame's pose frames the next. The detector is needed only when that fails."""

    def __init__(self, networks: PoseNetworks, call: RollCall, size: tuple[int, int]) -> None:
        self.person = call.people[call.followed]  # as last seen
        self._networks, self._colours = networks, self.person.colours
        self.others = [each.colours for each in call.people if each is not self.person]
        self._tiles: Iterator[Crop] = cycle(whole_and_tiles(size, 3))
        self._seen_at: float | None = None
        self._velocity, self._is_held, self._looked_about = np.zeros(2), False, 0.0

    def forget_place(self) -> None:
        self._seen_at, self._is_held = None, False

    def follow(self, picture: Pixels, time: float, mirrored: bool) -> Person | None:
        since = 0.0 if self._seen_at is None else time - self._seen_at
        expected = Crop(self.person.crop.middle + self._velocity * min(since, 1), self.person.crop.up)
        sighting = self._networks.sight(picture, expected, mirrored)
        if not self._is_held and is_there(sighting):
            sighting = self._networks.sight(picture, sighting.crop, mirrored)
        found = Person.of(picture, sighting) if is_there(sighting) else None
        is_suspect = found is not None and found.unlike(self._colours) > CHANGED_LOOKS
        if found and time - self._looked_about > (LOOKING_AGAIN if is_suspect else LOOKING_ABOUT):
            self._looked_about = time
            self._note_newcomers(picture, expected)
        if not (found and self._may_be(found, expected, since)):
            found = self._search(picture, expected, since)
        self._is_held = found is not None
        if found:
            if since:
                speed = (found.crop.middle - self.person.crop.middle) / since
                self._velocity += min(since / 0.25, 1) * (speed - self._velocity)
            self.person, self._seen_at = found, time
            share = min(since / (DOUBTING_SECONDS if is_suspect else LOOKS_SECONDS), 0.1)
            self._colours = self._colours + share * (found.colours - self._colours)
        return found

    def _note_newcomers(self, picture: Pixels, expected: Crop) -> None:
        """Whoever comes near may pass in front, and has to be known by then."""
        people = find_people(self._networks, picture, [Crop(expected.middle, np.array([0, -1.6 * expected.radius]))])
        for other in sorted(people, key=lambda each: each.unlike(self._colours))[1:]:
            if all(other.unlike(known) > CHANGED_LOOKS for known in (self._colours, *self.others)):
                self.others.append(other.colours)

    def _search(self, picture: Pixels, expected: Crop, since: float) -> Person | None:
        """Near where the person should be, and in one more part of the picture on each frame."""
        near = Crop(expected.middle, np.array([0, -1.3 * expected.radius]))
        people = find_people(self._networks, picture, [near, next(self._tiles)])
        people = [each for each in people if self._may_be(each, expected, since)]
        return min(people, key=lambda each: length(each.crop.middle - expected.middle), default=None)

    def _may_be(self, found: Person, expected: Crop, since: float) -> bool:
        own = found.unlike(self._colours)
        if any(found.unlike(colours) < min(own / 1.5, own - 0.04) for colours in self.others):
            return False
        if self._is_held and are_one(found.sighting, self.person.sighting):
            return True
        reach = (SURE_TO_BE_NEAR + PERSONS_SPEED * since) * expected.radius
        is_near = self._seen_at is None or length(found.crop.middle - expected.middle) < reach
        return bool(is_near and (own < OTHER_CLOTHES or not self.others))
