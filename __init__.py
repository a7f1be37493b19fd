"""RigSpace moves an animation from any biped to any other.

Nothing is imported here, so that the core loads without Blender.
"""


def register() -> None:
    from . import operators, panels

    operators.register()
    panels.register()


def unregister() -> None:
    from . import operators, panels

    panels.unregister()
    operators.unregister()
