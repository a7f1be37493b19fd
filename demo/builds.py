"""The proportions of a mannequin, and three presets."""

from dataclasses import dataclass

from .conventions import BLENDER, MIXAMO, UNREAL, Convention


@dataclass(frozen=True)
class Build:
    """Lengths are in metres. `girth`, `thighs` and `belly` change the skin alone, never a joint."""

    name: str = "Average"
    convention: Convention = MIXAMO
    leg_length: float = 0.84  # hip joint to ankle
    arm_length: float = 0.55  # shoulder joint to wrist
    torso_length: float = 0.56  # hip joints to the base of the neck
    neck_length: float = 0.10
    head_size: float = 0.23  # chin to crown
    hand_size: float = 0.19  # wrist to fingertip
    foot_size: float = 0.26  # heel to toe tip
    shoulder_width: float = 0.37  # between the joints
    hip_width: float = 0.18  # between the joints
    girth: float = 1.0  # a factor on the thickness of the torso and the limbs
    thighs: float = 1.0  # a further factor on the thighs
    belly: float = 0.0  # how much farther the belly sticks out

    @property
    def ankle_height(self) -> float:
        return 0.3 * self.foot_size

    @property
    def hip_height(self) -> float:
        return self.ankle_height + self.leg_length

    @property
    def neck_height(self) -> float:
        return self.hip_height + self.torso_length

    @property
    def heel_length(self) -> float:
        """From below the ankle to the rear edge of the sole."""
        return 0.23 * self.foot_size

    @property
    def palm_depth(self) -> float:
        """From the wrist joint to the plane that the palm and the straight fingers lie on."""
        return 0.13 * self.hand_size


AVERAGE = Build()

SHORT_WIDE = Build(
    name="Short and wide",
    convention=UNREAL,
    leg_length=0.58,
    arm_length=0.48,
    torso_length=0.52,
    neck_length=0.07,
    head_size=0.25,
    hand_size=0.18,
    foot_size=0.25,
    shoulder_width=0.48,
    hip_width=0.25,
    girth=1.36,
    thighs=1.1,
    belly=0.09,
)

TALL_THIN = Build(
    name="Tall and thin",
    convention=BLENDER,
    leg_length=1.04,
    arm_length=0.66,
    torso_length=0.61,
    neck_length=0.13,
    head_size=0.225,
    hand_size=0.21,
    foot_size=0.29,
    shoulder_width=0.34,
    hip_width=0.16,
    girth=0.82,
)
