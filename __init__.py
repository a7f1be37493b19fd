"""RigSpace moves an animation from any biped to any other.

Nothing is imported here, so that the core loads without Blender.
"""


def register() -> None:
    try:
        import scipy.sparse.linalg  # noqa: F401
    except ImportError as error:
        raise ImportError(
            f"RigSpace's scipy does not load in this Blender ({error}): see 'Which zip' in RigSpace's README."
        ) from error

    from . import operators, panels

    operators.register()
    panels.register()


def unregister() -> None:
    from . import operators, panels

    panels.unregister()
    operators.unregister()
