"""The parts of the body that can carry it or touch the floor."""

from enum import StrEnum


class Part(StrEnum):
    """The values are the names that users see. A limb's control and its pole are named after the parts they move."""

    HIPS = "hips"  # an anchor and a pin, never a contact
    SEAT = "seat"
    BACK = "back"
    HEAD = "head"
    FOOT_L = "foot.L"
    FOOT_R = "foot.R"
    KNEE_L = "knee.L"
    KNEE_R = "knee.R"
    HAND_L = "hand.L"
    HAND_R = "hand.R"
    ELBOW_L = "elbow.L"
    ELBOW_R = "elbow.R"


FEET, KNEES = (Part.FOOT_L, Part.FOOT_R), (Part.KNEE_L, Part.KNEE_R)
HANDS, ELBOWS = (Part.HAND_L, Part.HAND_R), (Part.ELBOW_L, Part.ELBOW_R)
