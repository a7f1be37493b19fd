"""The Bones sub-panel: each role's bone, by body part."""

import bpy

from ..character.role_names import ARM, FINGERS, LEG, SIDES, TRUNK_ROLES, part_of
from ..character.roles.findings import ABSENT, LIKELY, SET, SURE, UNSURE
from ..operators.roles import inspection_to_show, picker_name, place_of
from ..scene.inspection import Inspection
from .common import SubPanel, draw_sentence
from .mappers import draw_mappers

CERTAINTY_ICONS = {SET: "PINNED", SURE: "CHECKMARK", LIKELY: "DOT", UNSURE: "ERROR", ABSENT: "REMOVE"}
GROUPS = {"Trunk": TRUNK_ROLES} | {
    f"{word} {group}": tuple(f"{part}.{side}" for part in parts)
    for group, parts in (("Arm", ("shoulder", *ARM)), ("Leg", (*LEG, "toe")), ("Fingers", FINGERS))
    for word, side in zip(("Left", "Right"), SIDES, strict=True)
}


class RIGSPACE_PT_bones(SubPanel, bpy.types.Panel):
    bl_label = "Bones"

    def draw(self, context: bpy.types.Context) -> None:
        settings, layout = context.scene.rigspace, self.layout
        mode = layout.split(factor=0.23)
        mode.label(text="Mode")
        mode.prop(settings, "mode", text="")
        layout.row().prop(settings, "bones_of", expand=True)
        if not place_of(settings, settings.bones_of):
            draw_sentence(layout, context, f"Pick the {settings.bones_of.lower()} to see its bones.", "INFO")
            return
        tools = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        tools.operator("rigspace.load_map", text="Load", icon="IMPORT")
        tools.operator("rigspace.save_map", text="Save", icon="EXPORT")
        tools.operator_menu_enum("rigspace.mirror_map", "side", text="Mirror", icon="MOD_MIRROR")
        tools.operator("rigspace.clear_map", text="Reset", icon="LOOP_BACK")

        found = inspection_to_show(context, settings.bones_of)
        if found is None:
            draw_sentence(layout, context, "Finding the bones", "TIME")
            return
        if settings.mode == "BONES":
            draw_mappers(layout, context)
            return
        for sentence in found.findings.doubts if found.findings else (found.fault,):
            draw_sentence(layout, context, sentence, "ERROR")
        for title, roles in GROUPS.items() if found.character else ():
            _draw_group(layout, context, found, title, roles)
        header, body = layout.panel("rigspace_mappers", default_closed=True)
        header.label(text="Extra Bones")
        if body:
            draw_mappers(body, context)


def _draw_group(
    layout: bpy.types.UILayout, context: bpy.types.Context, found: Inspection, title: str, roles: tuple[str, ...]
) -> None:
    assert found.character
    certainties = {
        role: found.findings.roles[role].certainty
        if found.findings
        else SET
        if role in found.character.bone_map
        else ABSENT
        for role in roles
    }
    header, body = layout.panel(f"rigspace_bones_{title}", default_closed=title != "Trunk")
    header.label(text=title, icon="ERROR" if UNSURE in certainties.values() else "NONE")
    if body is None:
        return
    column = body.column(align=True)
    for role, certainty in certainties.items():
        split = column.split(factor=0.3, align=True)
        split.label(text=part_of(role).replace("_", " ").title())
        row = split.row(align=True)
        row.alert = certainty == UNSURE
        if role == "spine":  # it is what lies between the hips and the chest
            count = len(found.findings.roles[role].bones) if found.findings else 0
            row.label(text=f"{count} bone{'s' * (count != 1)}, up to the chest")
            continue
        row.prop(context.scene.rigspace_pickers, picker_name(role), text="")
        row.operator("rigspace.settle_role", text="", icon=CERTAINTY_ICONS[certainty]).role = role
