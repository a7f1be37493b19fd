"""The `rigspace` command inside the Blender program, through the installed extension, which brings scipy.

blender --background --python batch/run_in_blender.py -- retarget SOURCE TARGET -o OUT
"""

import importlib
import sys
import traceback

import addon_utils


def main() -> None:
    names = [module.__name__ for module in addon_utils.modules()]
    installed = [name for name in names if name.startswith("bl_ext.") and name.endswith(".rigspace")]
    if not installed or addon_utils.enable(installed[0], default_set=True) is None:
        sys.exit("rigspace: The extension is not installed in this Blender: install its zip first.")
    try:
        cli = importlib.import_module(f"{installed[0]}.cli.main")
    except Exception:  # Blender would print it, and then end with the status of success
        traceback.print_exc()
        sys.exit(3)
    cli.main(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else [])


if __name__ == "__main__":
    main()
