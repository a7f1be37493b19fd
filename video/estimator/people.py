"""Finding the people in a picture, and telling them apart by their clothes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.vectors import Floats, length
from ..frames import Pixels
from ..keypoints import CLEAR, MAIN_JOINTS, numbers_of
from .networks import Crop, PoseNetworks, Sighting

LEAST_PRESENCE = 0.5
HUMAN = 6.0  # of `humanness`: a person who crawls usually has about 10, and an animal under 5
OTHER_LOOKS = (
    (0.0, 1.0, True),
    (-0.35, 1.1, False),
    (0.35, 1.1, True),
)  # radians that a crop is turned; its size; mirrored
SMALLEST_CROP = 16  # pixels from its middle to its edge
SAME_PERSON = 0.15  # crop radii between the joints of two sightings
TILE_STEP = 0.6  # of a tile's side
MOST_CANDIDATES, MOST_LOOKS = 16, 4  # in one picture; at each of them
# Colours are sampled along these lines, on both sides of the body.
CLOTHED_LINES = (("shoulder", "hip"), ("hip", "knee"), ("knee", "ankle"), ("shoulder", "elbow"))


@dataclass(frozen=True, eq=False)
class Person:
    sighting: Sighting
    colours: Floats  # (lines, 3) from 0 to 1

    @staticmethod
    def of(picture: Pixels, sighting: Sighting) -> "Person":
        starts, ends = (
            sighting.pixels[numbers_of(*parts)].reshape(-1, 2, 2) for parts in zip(*CLOTHED_LINES, strict=True)
        )
        middles = starts.mean(1, keepdims=True), ends.mean(1, keepdims=True)
        starts[0], ends[0] = (starts[0] + middles[0][0]) / 2, (ends[0] + middles[1][0]) / 2  # well within the trunk
        places = starts[:, None] + np.linspace(0.15, 0.85, 8)[:, None, None] * (ends - starts)[:, None]
        x, y = np.clip(places, 0, np.array(picture.shape[1::-1]) - 1).astype(int).reshape(len(places), -1, 2).T
        return Person(sighting, np.median(picture[y, x], axis=0) / 255)

    @property
    def crop(self) -> Crop:
        return self.sighting.crop

    def unlike(self, colours: Floats) -> float:
        """From 0 to 1."""
        return float(np.sqrt(np.square(self.colours - colours).max(1).mean()))


def is_there(sighting: Sighting) -> bool:
    return sighting.presence > LEAST_PRESENCE and sighting.crop.radius > SMALLEST_CROP


def is_human(networks: PoseNetworks, picture: Pixels, person: Person) -> bool:
    return person.sighting.clarity >= CLEAR or humanness(networks, picture, person.crop) >= HUMAN


def humanness(networks: PoseNetworks, picture: Pixels, crop: Crop) -> float:
    """The networks find a person in almost any creature. But joints that they imagine are elsewhere on each look.

    It is how clear the joints are and how sure the detector is, over how far the joints waver in the crop's radius.
    """
    looks = [networks.sight(picture, crop)]
    for angle, size, mirrored in OTHER_LOOKS:
        up = complex(*crop.up) * size * np.exp(1j * angle)
        looks.append(networks.sight(picture, Crop(crop.middle, np.array([up.real, up.imag])), mirrored))
    first, *others = (look.pixels[MAIN_JOINTS].reshape(-1, 2, 2) for look in looks)
    gaps = [np.minimum(length(each - first).mean(1), length(each[:, ::-1] - first).mean(1)) for each in others]
    clarity = np.mean([look.clarity for look in looks])
    return float(clarity * networks.likeness(picture, crop) * crop.radius / max(np.mean(gaps), 1e-9))


def find_people(networks: PoseNetworks, picture: Pixels, regions: Sequence[Crop]) -> list[Person]:
    """Those whom the detector finds in the regions and the other network confirms, from left to right."""
    found: list[Sighting] = []
    for crop in [crop for region in regions for crop in networks.detect(picture, region)][:MOST_CANDIDATES]:
        if not any(_frames_the_same(crop, known.crop) for known in found):
            found += filter(None, [_settled(networks, picture, crop, found)])
    people: list[Sighting] = []
    for sighting in sorted(found, key=lambda each: -each.presence * each.confidence[MAIN_JOINTS].mean()):
        if not any(_lies_on(sighting, surer) for surer in people):
            people.append(sighting)
    return [Person.of(picture, each) for each in sorted(people, key=lambda each: each.crop.middle[0])]


def _settled(networks: PoseNetworks, picture: Pixels, crop: Crop, known: Sequence[Sighting]) -> Sighting | None:
    """A new person, once two looks in a row agree. Given half a body, the network imagines a whole one in it."""
    last = None
    for look in range(MOST_LOOKS):
        sighting = networks.sight(picture, crop, mirrored=bool(look % 2))
        if not is_there(sighting) or any(are_one(sighting, each) for each in known):
            return None
        if last and are_one(sighting, last):
            return sighting
        last, crop = sighting, sighting.crop
    return None


def _lies_on(sighting: Sighting, other: Sighting) -> bool:
    gaps = length(sighting.pixels[MAIN_JOINTS, None] - other.pixels[MAIN_JOINTS]).min(1)
    return bool(np.median(gaps) < SAME_PERSON * max(other.crop.radius, sighting.crop.radius))


def are_one(first: Sighting, second: Sighting) -> bool:
    """Whichever way each has the sides."""
    middles = [each.pixels[MAIN_JOINTS].reshape(-1, 2, 2).mean(1) for each in (first, second)]
    return bool(np.median(length(middles[0] - middles[1])) < SAME_PERSON * max(first.crop.radius, second.crop.radius))


def _frames_the_same(first: Crop, second: Crop) -> bool:
    return bool(length(first.middle - second.middle) + length(first.up - second.up) / 2 < SAME_PERSON * second.radius)


def whole_and_tiles(size: tuple[int, int], levels: int) -> Iterator[Crop]:
    """The detector sees few pixels, so a small person shows only in a part of the picture."""
    side = float(max(size))
    for _ in range(levels):
        spans = np.maximum(np.array(size) - side, 0)
        across, down = (np.linspace(-span / 2, span / 2, int(np.ceil(span / (TILE_STEP * side))) + 1) for span in spans)
        yield from (Crop(np.array(size) / 2 + (x, y), np.array([0, -side / 2])) for y in down for x in across)
        side *= 0.57
