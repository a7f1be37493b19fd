"""One run of `rigspace batch`, from its arguments to its exit status."""

import json
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, fields

from ...character import RetargetError
from ...character.map_files import read_map_file
from ...retarget import Options
from .folder import SET_ASIDE, Folder, open_folder
from .index import tidy, write_index
from .inputs import find_inputs
from .lanes import Lane, ThisMachine
from .page import write_page
from .plan import Order, Plan
from .production import Production
from .progress import Progress, clock_time, printable


def run_batch(arguments: Namespace) -> int:
    progress = Progress(sys.stderr)
    given = {field.name: getattr(arguments, field.name) for field in fields(Options) if field.name in arguments}
    options = json.loads(json.dumps(asdict(Options(**given))))  # as the index has them
    for path in filter(None, (arguments.source_map, arguments.target_map)):
        read_map_file(path)  # a slip in a map is told before the wait
    sources = find_inputs(arguments.sources, arguments.source_map, arguments.output)
    targets = find_inputs(arguments.targets, arguments.target_map, arguments.output)

    with ExitStack() as stack:
        stack.enter_context(_stoppable())
        cluster = stack.enter_context(closing(_cluster(arguments))) if arguments.scheduler else None
        folder = stack.enter_context(open_folder(arguments.output))
        order = Order(arguments.format, options, arguments.mode, arguments.action, arguments.force)
        plan = Plan(folder, sources, targets, order)
        try:
            with closing(ThisMachine(arguments.jobs, arguments.timeout, arguments.verbose, folder.scratch)) as here:
                Production(plan, here, cluster or here, progress).run()
        except KeyboardInterrupt:
            progress.say(f"Stopped, with {progress.made:,} made: the same command goes on from here.")
            raise
        finally:
            progress.clear()
            tidy(folder)
            write_index(folder)
            write_page(folder)
    if not progress.made + progress.kept + progress.failed:
        raise RetargetError(f"No action's name fits '{arguments.action}': change the filter.")
    print(*map(printable, _summary(progress, folder)), sep="\n")
    return 1 if progress.failed else 0


def _cluster(arguments: Namespace) -> Lane:
    try:
        from .cluster import Cluster
    except ImportError as error:
        raise RetargetError('--scheduler needs Dask: in a clone of RigSpace, run pip install ".[dask]".') from error
    return Cluster(arguments.scheduler, arguments.timeout, arguments.verbose)


@contextmanager
def _stoppable() -> Iterator[None]:
    """A farm's request to end is taken like Ctrl+C, which the Blender program would otherwise keep to itself."""
    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {each: signal.signal(each, signal.default_int_handler) for each in signals}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, signal.SIG_DFL if handler is None else handler)


def _summary(progress: Progress, folder: Folder) -> Iterator[str]:
    counts = f"{progress.made:,} made, {progress.kept:,} up to date, {progress.failed:,} failed"
    speed = f": {progress.frames:,} frames, {progress.frames / progress.seconds:,.0f} a second" * bool(progress.made)
    yield f"{counts}, in {clock_time(progress.seconds)}{speed}."
    if count := len(folder.set_aside):
        yield f"Files of yours, or changed by you, were in the way: {count:,} moved to {folder.root / SET_ASIDE}."
    yield f"See {folder.root / 'report.html'}."
