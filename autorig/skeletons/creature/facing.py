"""Which end of a creature is its head, and which way it faces."""

import numpy as np
from scipy.spatial import KDTree

from ....geometry.vectors import Floats, Y, Z, length, perpendicular, ramp, reject, unit
from ...mesh import Mesh
from ..shape.cues import surface_folds, weighed
from ..shape.solid import Solid
from ..shape.tubes import Tube
from .axis import Appendage

UPRIGHT_LINE = 0.3  # a line that runs less far along the floor than this for each unit up has its face on one side


def head_evidence(mesh: Mesh, solid: Solid, axis: Tube, limbs: list[Appendage]) -> float:
    """That the head is at the line's last point: negative for its first, and sure beyond 1.

    A head is held higher than a tail, has more detail, and bears ears, horns or claws. Toes point towards it, and hocks
    away from it. With up to four legs a tail is the thinner end, and an end that stops at the legs is a rump; with
    more, the thicker end is an abdomen. With none, an end that is thin and flat is a fin.
    """
    quarter, steps = len(axis) // 4 + 1, np.arange(len(axis))
    legs = [limb for limb in limbs if limb.stands]
    way = unit((axis.points[-1] - axis.points[0]) * Y)
    toes = [unit(leg.free.points[0] - leg.free.points[len(leg.free) // 4]) @ way for leg in legs]
    places, folds = surface_folds(mesh)
    ends = np.digitize(KDTree(axis.points).query(places)[1] / len(axis), [0.15, 0.85])
    detail = np.bincount(ends, folds, 3) + 1

    first, last, rumps = steps < quarter, steps >= len(axis) - quarter, np.zeros(2)
    if 2 < len(legs) <= 4:  # all that overhangs the legs, as a head may lie far behind the tip of a trunk
        outer = np.sort([leg.place_on(axis) for leg in legs])[[0, -1]]
        clear = outer + np.array([-1, 1]) * axis.depths[outer] / solid.spacing
        first, last = first | (steps < clear[0]), last | (steps > clear[1])
    if 0 < len(legs) <= 4:
        outer = np.sort([leg.place_on(axis) for leg in legs])[[0, -1]]
        rumps = ramp(length(axis.points[[0, -1]] - axis.points[outer]) / axis.depths[outer], 2.2, 1.4)
    borne = [limb.place_on(axis) for limb in limbs if limb.side and not limb.stands and (legs or limb.way[2] > 0)]
    thicker = np.log(axis.depths[last].mean() / axis.depths[first].mean()) * (-1 if len(legs) > 4 else 1)
    rise = (axis.points[-quarter:, 2].mean() - axis.points[:quarter, 2].mean()) / solid.height
    if len(legs) > 4 and length((axis.points[-1] - axis.points[0])[:2]) > UPRIGHT_LINE * solid.height:
        rise = 0.0  # an insect holds its head level, and a scorpion its tail high
    flatter = np.subtract(*np.log([(axis.widths / axis.depths)[end].mean() for end in (first, last)]))
    has_tail_fin = not legs and flatter * thicker > 0
    return weighed(
        (flatter if has_tail_fin else 0.0, 0.6, 4.0),
        (rise, 0.6, 2.5),
        (thicker * (1 - rumps.max()), 0.7, 0.7 if legs else 2.0),
        (rumps[0] - rumps[1], 1.0, 1.5),
        (np.log(detail[2] / detail[0]), 1.2, 1.5),
        (last[borne].sum() - first[borne].sum(), 4.0, 2.0),
        (np.mean(toes) if toes else 0.0, 0.4, 1.0),
        (-float(_hocks(legs) @ way), 0.1, 0.7),
    )


def _hocks(legs: list[Appendage]) -> Floats:
    """(3,) how far the most crooked upright leg stands out from its line, in its length."""
    lines = [leg.free.points[len(leg.free) // 5 :] for leg in legs if not leg.is_sprawled]
    bulges = [reject(line - line[0], unit(line[-1] - line[0])) / length(line[-1] - line[0]) for line in lines]
    stacked = np.vstack([np.zeros(3), *bulges])
    return stacked[np.abs(stacked[:, 1]).argmax()]


def heading(mesh: Mesh, line: Floats, has_limbs: bool) -> Floats:
    """(3,) level, for a line that ends at the head. An upright body, such as an octopus's, faces where its eyes are."""
    span = line[-1] - line[0]
    if not has_limbs:
        return perpendicular(Z, span)
    if abs(span[1]) > UPRIGHT_LINE * span[2]:
        return Y if span[1] > 0 else -Y
    places, folds = surface_folds(mesh)
    offsets = places - line[KDTree(line).query(places)[1]]
    is_high = places[:, 2] > line[0, 2] + span[2] / 4
    return Y if (folds * is_high) @ offsets[:, 1] > 0 else -Y
