"""What each figure of the report means, and what to try if it is flagged."""

from ..wording import setting_labels

# By a figure's key. A setting is named by its property, and shown by its label.
HINTS = {
    "slide": ("How fast a hand or foot moves where it should be planted", "Turn on {contacts} and {clean_up}"),
    "floor_depth": ("How far the mesh goes under the floor", "Turn on {contacts}, or check {floor_height}"),
    "penetration": (
        "How deep an arm is inside the torso, the head or a leg",
        "Turn on {body}, or raise {body_margin} or {arm_spacing}",
    ),
    "limb_overlap": (
        "How deep one leg, forearm or hand is inside the other",
        "Turn on {body}, or raise {stance_width}",
    ),
    "missed_touch": (
        "The gap between two parts that touch in the source",
        "Turn on {body}, lower {arm_spacing}, or pin the hand",
    ),
    "unreached": (
        "How far a part stays above the floor while the source rests on it",
        "Turn on {anchors} and {contacts}, or lower {hip_height}",
    ),
    "buried": ("How much of the arms' skin is inside the body", "Turn on {body}, or raise {arm_spacing}"),
    "jolt": (
        "A sudden change of course that the source does not have",
        "Lower the strength of {body} or {contacts}, or give a pin longer to fade",
    ),
    "limb_angle": (
        "How far the trunk or a limb points another way than the source's",
        "Compare it with the source, check the bones, or lower the strength of {body}",
    ),
    "missed_partner": (
        "How far a hand is from the partner's hand or body that it holds in the source",
        "Check the size of both characters, or turn off {keep_place}",
    ),
    "avoidable_miss": (
        "How much nearer that hand could come before its arm is stretched or runs into the partner",
        "Turn off {keep_place}, or slow a spin down",
    ),
    "in_partner": ("How deep one character is inside another", "Turn on {body}, or turn off {keep_place}"),
    "missed_prop": ("How far a palm is from its place on a prop", "Set {props} to Scaled"),
    "prop_in_body": (
        "How deep a prop is inside the torso, the head or a leg",
        "Turn on {body}, or set {props} to Scaled",
    ),
    "gaze": (
        "How far the head faces another way than the source's",
        "Check the head and neck bones, or lower the strength of {body}",
    ),
    "off_mark": (
        "How far a foot, a hand or the seat is from its place in the world",
        "Move the ground or the seat, lower {take_scale}, or turn off {keep_place}",
    ),
}


def hint_on(figure: str) -> str:
    meaning, remedy = HINTS[figure]
    return f"{meaning}.\nIf it shows: {remedy[0].lower()}{remedy[1:].format_map(setting_labels())}"
