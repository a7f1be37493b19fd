"""The stages, in the order of `pipeline.STAGES`. Each takes the work, calls the module that does it, and returns it."""

from dataclasses import replace

from ..geometry.vectors import Z
from ..inversion import rules
from ..rig_template.controls import Controls
from ..rig_template.evaluate import evaluate
from ..rig_template.parts import ELBOWS, HANDS
from ..rig_template.state import RigState, state_of
from ..solver.displacement import displace
from ..solver.freedoms import MOVE_HIPS
from ..solver.likeness import likeness_of
from ..torso_proxy import correction
from . import jolts, posture
from .contacts import anchors, detection, holding, levelling
from .contacts.slips import find_slips
from .hands import choice
from .hands.posing import without_finger_offsets
from .progress import Task
from .quality.expectations import find_expectations
from .transfer import transfer_controls
from .work import Work
from .world.seats.rests import find_rests


def clean_source(work: Work) -> Work:
    """Take the drift out of the source's floor, and lay a capture's hands flat on it."""
    if not (cleaning := work.options.strength("clean_up")):
        return work
    drift = cleaning * Z * work.floor_drift[:, None]
    lowered = work.source.changed(lambda positions: positions - drift)
    return replace(work, source=levelling.mend_hands(lowered, work.fps, cleaning))


def invert(work: Work) -> Work:
    """Turn the source's bones into control values."""
    controls = rules.invert(work.source, work.fps)
    if not work.pair.same_skeleton:
        return replace(work, source_controls=controls, offsets=Controls())
    # Every bone has a counterpart, so even the offsets carry over. Later stages see both bodies without them.
    source, offsets = evaluate(work.source.rig, controls), rules.offsets(work.source, controls)
    return replace(work, source=source, source_controls=controls, offsets=offsets)


def find_contacts(work: Work) -> Work:
    """Find what the source stands on, lies on and holds."""
    cleaning = work.options.strength("clean_up")
    return replace(work, contacts=detection.find_contacts(work.source, work.pair.source.patches, work.fps, cleaning))


def transfer(work: Work) -> Work:
    """Restate the control values for the target's rig."""
    pair = work.pair
    if pair.same_skeleton:
        reaches = state_of(pair.source.rig, work.source_controls).reaches
        return work.with_target(RigState(pair.target.rig, work.source_controls, reaches))
    return work.with_target(transfer_controls(work.source, work.source_controls, pair.target.rig, work.fps))


def pose_hands(work: Work) -> Work:
    """Give the fingers the source's motion, or a shape that suits what each hand does."""
    work = work.with_target(work.target.with_fingers(choice.pose_hands(work)))
    if work.options.hands == "auto":
        return work
    return replace(work, offsets=without_finger_offsets(work.target.rig, work.offsets))


def level(work: Work) -> Work:
    """Lay planted hands and feet flat and still."""
    if not (cleaning := work.options.strength("clean_up")):
        return work
    fk = levelling.level(work.source, work.target.rig, work.target.fk, work.contacts, work.fps, cleaning)
    return work.with_target(work.target.with_fk(fk))


def spread_limbs(work: Work) -> Work:
    """Apply the animator's stance width and arm spacing."""
    options = work.options
    if not (options.stance_width or options.arm_spacing):
        return work
    return work.with_target(posture.spread_limbs(work.target, options.stance_width, options.arm_spacing))


def separate_legs(work: Work) -> Task[Work]:
    """Swing thick legs apart now, as a planted foot can no longer step aside."""
    if not (strength := work.options.strength("body")):
        return work
    source, target, clean_up = work.pair.source.body, work.pair.target.body, work.options.strength("clean_up") > 0
    separating = correction.separate_legs(source, work.source, target, work.target, work.fps, clean_up, strength)
    return work.with_target((yield from separating))


def anchor(work: Work) -> Work:
    """Place the hips from the parts that carry the body."""
    weights = anchors.anchor_weights(work.source, work.contacts, work.fps)
    if not (strength := work.options.strength("anchors")):
        return replace(work, anchors=weights)
    pose = work.target.with_digits(fingers=work.contacts.hands_down)
    slips = find_slips(pose, work.pair.target.patches, work.contacts, work.fps)
    shift = strength * anchors.anchored_shift(slips, weights, work.fps)
    target = displace(work.target, {MOVE_HIPS: shift})
    return replace(work, anchors=weights, target=target, slips=[slip.after(shift) for slip in slips])


def shift_hips(work: Work) -> Work:
    """Apply the animator's hip height."""
    if not work.options.hip_height:
        return work
    return work.with_target(posture.shift_hips(work.target, work.options.hip_height, work.contacts, work.fps))


def hold_contacts(work: Work) -> Work:
    """Hold every contact, and keep the skin above the floor."""
    work = replace(work, likeness=likeness_of(work.target.on_frames(work.keys)))
    if not (strength := work.options.strength("contacts")):
        return work
    patches = work.pair.target.patches
    held = holding.hold_contacts(
        work.target, patches, work.contacts, work.fps, strength, slips=work.slips, keys=work.keys
    )
    return work.with_target(held)


def place_hands(work: Work) -> Task[Work]:
    """Find what the source sits or leans on. Arms that will be held there leave the body while they still can."""
    route, floor = work.route, work.contacts.floor
    is_sought = work.options.strength("contacts") or route
    rests = find_rests(work.source, work.fps, must_sit=bool(route and route.has_seat)) if is_sought else []
    work = replace(work, rests=rests)
    are_landed = route and route.ground and any(floor[hand].planted.any() for hand in HANDS if hand in floor)
    if not (are_landed or any(rest.part in HANDS + ELBOWS for rest in rests)):
        return work
    return (yield from correct_body(find_body_goals(work)))


def meet_world(work: Work) -> Work:
    """Move each footprint, grip and seat to where the world has it, and carry the body after them."""
    if not (work.rests or work.route):
        return work
    from .world.adapting import adapt

    met = adapt(work)
    return replace(met, likeness=likeness_of(met.target.on_frames(work.keys)))


def find_body_goals(work: Work) -> Work:
    """Find where the source touches itself, and what has to keep out of what."""
    source, target, options = work.pair.source.body, work.pair.target.body, work.options
    margin, clean_up = options.body_margin * target.rig.centimetre, options.strength("clean_up") > 0
    goals = correction.find_body_goals(source, work.source, target, work.target, work.keys, work.fps, clean_up, margin)
    return replace(work, body_goals=goals)


def open_hands(work: Work) -> Work:
    """Flatten relaxed hands whose palms lie on the body or on each other."""
    if not (fingers := choice.open_hands(work)).rotations:
        return work
    target = work.target.with_fingers(fingers)
    return replace(work.with_target(target), body_goals=work.body_goals.with_fingers_of(target))


def correct_body(work: Work, arms_alone: bool = False) -> Task[Work]:
    """Keep limbs out of the body, and touches touching."""
    if not (strength := work.options.strength("body")):
        return work
    support = holding.support_of(work.pair.target.patches, work.contacts)
    are_placed = bool(work.marks and work.marks.holds_hands)  # by the world, so a hand may not hold elsewhere
    correcting = correction.correct_body(
        work.target, work.body_goals, support, work.likeness, work.fps, strength, arms_alone or are_placed
    )
    return work.with_target((yield from correcting))


def ease_jolts(work: Work) -> Work:
    """Ease the jolts that the source does not have."""
    support = holding.support_of(work.pair.target.patches, work.contacts)
    return work.with_target(jolts.ease_jolts(work.source, work.target, support, work.fps))


def clear_world(work: Work) -> Work:
    """Take out of steps and chairs what the stages since `meet_world` have moved into them."""
    if not work.marks:
        return work
    from .world.solids.keeping_out import keep_out_of_world

    return keep_out_of_world(work)


def join_fingertips(work: Work) -> Work:
    """Bend fingers to meet those of the other hand, where the source's do."""
    fingers = choice.join_fingertips(work)
    return work.with_target(work.target.with_fingers(fingers)) if fingers.rotations else work


def note_expectations(work: Work) -> Work:
    """Keep what the source asks of the target, for the report to measure the finished result against."""
    expected = find_expectations(work.source, work.contacts, work.body_goals)
    if work.marks:
        expected |= work.marks.expected(work.target, work.pair.target.patches, work.contacts, work.keys)
    return replace(work, expected=expected)
