"""Run RigSpace from a bare clone. Each command makes the environment that it needs, in a .venv-* folder."""

from __future__ import annotations

import argparse
import subprocess
import sys

PYTHONS = ((3, 11), (3, 13))


def main() -> int:
    # Before any other import of ours, which an old Python could not even parse.
    if sys.version_info[:2] not in PYTHONS:
        return _refuse_this_python()

    import commands
    from project import SetupError

    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    commands.add_all(parser)
    options, for_pytest = parser.parse_known_args()
    if for_pytest and options.command is not commands.test:
        parser.error(f"unrecognized arguments: {' '.join(for_pytest)}")
    options.for_pytest = for_pytest
    try:
        options.command(options)
    except SetupError as error:
        print(error, file=sys.stderr)
        return 1
    except subprocess.CalledProcessError as error:
        if error.returncode < 0:
            print(f"{error.cmd[0]} was ended by signal {-error.returncode}.", file=sys.stderr)
        return max(error.returncode, 1)
    except KeyboardInterrupt:
        return 130
    return 0


def _refuse_this_python() -> int:
    launcher = "py -3.13" if sys.platform == "win32" else "python3.13"
    print(
        f"RigSpace needs Python 3.11 or 3.13, the versions that Blender's bpy is built for; "
        f"this is {sys.version.split()[0]}.\n"
        f"Install one (from python.org, or with pyenv, conda or uv) and run this with it, for example:\n"
        f"    {launcher} {' '.join(sys.argv)}",
        file=sys.stderr,
    )
    return 1


if __name__ == "__main__":
    sys.exit(main())
