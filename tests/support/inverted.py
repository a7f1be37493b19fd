"""A mannequin's clip as the values of its rig's controls."""

from rigspace.demo.mannequins import mannequin
from rigspace.inversion.rules import invert
from rigspace.rig_template.fit import fit_rig
from rigspace.rig_template.pose import pose_of


def inverted(build, clip):
    motion = clip(build)
    rig = fit_rig(mannequin(build), motion)
    return rig, motion, invert(pose_of(rig, motion), motion.fps)
