"""Making the pairs that a plan lacks: read the targets, then read, solve and write, a few sources at a time."""

import shutil
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from ..formats.kinds import kind_of, needs_blender
from ..formats.options import ReadOptions
from ..formats.robots.kinds import is_robot
from .inputs import Input
from .jobs.read_settings import ReadSettings
from .jobs.scratch_files import new_path
from .output.folder import SOURCE_CHARACTERS, SOURCES, TARGET_CHARACTERS, sha256_of
from .output.state_db import Record
from .output.version import blender_version
from .plan import Pair, Plan
from .progress import Progress
from .workers.dispatch import JobQueue, QueuedJob, work_through
from .workers.executors import Executor
from .workers.pool import BLENDER_JOBS, FILE_JOBS, ROBOT_JOBS, SOLVING_JOBS, Job

AHEAD = 4  # pairs that are kept ready for each place in the solvers' executor, so that it never waits for an import
ScratchFiles = dict[str, Any]  # a reading job's answer


class Production:
    def __init__(self, plan: Plan, here: Executor, solvers: Executor, progress: Progress) -> None:
        self._plan, self._progress, self._scratch = plan, progress, plan.folder.scratch
        self._as_arrays = plan.order.kind == "npz"
        self._targets: dict[Input, ScratchFiles] = {}
        self._refused: dict[Input, str] = {}  # targets, each with its reason
        self._unfinished: Counter[Path] = Counter()  # pairs, by the folder of their source's scratch files
        self._writing = JobQueue(here)
        self._solving = JobQueue(solvers, lambda: len(self._writing.jobs) > here.width())
        self._reading = JobQueue(here, lambda: len(self._solving.jobs) > AHEAD * solvers.width())

    def run(self) -> None:
        plan = self._plan
        wanted = {pair.target for source in plan.sources for pair in self._missing(source)}
        for target in (each for each in plan.targets if each in wanted):
            job = self._target_job(target)
            self._reading.jobs.append(QueuedJob(job, partial(self._has_target, target), partial(self._refuse, target)))
        work_through([self._reading], partial(self._progress.show, "reading the characters"))

        # The largest first: the batch then ends on short jobs, with no core left idle for long.
        sources = [each for each in sorted(plan.sources, key=lambda each: -each.size) if self._needs_reading(each)]
        self._progress.expect(sources)
        for source in sources:
            folder = new_path(self._scratch, "")
            job = self._source_job(source, folder)
            done, failed = partial(self._has_source, source, folder), partial(self._lacks_source, source, folder)
            self._reading.jobs.append(QueuedJob(job, done, failed))
        work_through([self._writing, self._reading, self._solving], self._show)

    def _show(self) -> None:
        self._progress.show("" if self._solving.executor.width() else "waiting for a worker")

    def _missing(self, source: Input) -> list[Pair]:
        return [pair for pair in self._plan.pairs(source) if not self._plan.is_done(pair)]

    def _needs_reading(self, source: Input) -> bool:
        """If it does not, its pairs are counted here."""
        if any(pair.target in self._targets for pair in self._missing(source)):
            return True
        self._to_solve(source)
        return False

    def _to_solve(self, source: Input) -> list[Pair]:
        """Its other pairs are counted: those that are there already, and those of targets that were refused."""
        pairs = []
        for pair in self._plan.pairs(source):
            if self._plan.is_done(pair):
                self._progress.kept += 1
            elif pair.target in self._targets:
                pairs.append(pair)
            else:
                gone = "Its file was changed while the batch ran: run the command again."
                self._fail([pair], self._refused.get(pair.target, gone), quietly=pair.target in self._refused)
        return pairs

    def _target_job(self, target: Input) -> Job:
        order = self._plan.order
        if is_robot(target.path):
            more = {"one_file": order.one_file, "has_scenery": bool(order.stored_scenery)}
            settings = self._settings(target, order.target_reading) | more
            return Job(ROBOT_JOBS, "read_robot", (target.path,), self._scratch, settings)
        jobs = BLENDER_JOBS if needs_blender(target.path, None if self._as_arrays else f".{order.kind}") else FILE_JOBS
        settings = self._settings(target, order.target_reading) | {"root": order.options["root"]}
        return Job(jobs, "read_target", (target.path,), self._scratch, settings)

    def _source_job(self, source: Input, folder: Path) -> Job:
        settings = self._settings(source, self._plan.order.source_reading) | {"pattern": self._plan.order.pattern}
        return Job(
            FILE_JOBS if kind_of(source.path).load else BLENDER_JOBS, "read_source", (source.path,), folder, settings
        )

    def _settings(self, each: Input, reading: ReadOptions) -> dict[str, Any]:
        order = self._plan.order
        settings = ReadSettings(
            bone_map=each.bone_map,
            kind=order.kind,
            mode=order.mode,
            reading=asdict(reading),
            writing=asdict(order.writing),
        )
        return {"settings": settings}

    def _has_target(self, target: Input, files: ScratchFiles) -> None:
        self._targets[target] = files
        self._plan.used.note(target, files["used"])
        if not is_robot(target.path):
            self._share(files, TARGET_CHARACTERS, self._plan.names[target])

    def _refuse(self, target: Input, reason: str) -> None:
        self._refused[target] = reason
        self._progress.say(f"Failed: every clip on {target.path}: {reason}")

    def _has_source(self, source: Input, folder: Path, files: ScratchFiles) -> None:
        name, clips = self._plan.names[source], files["clips"]
        self._plan.used.note(source, files["used"])
        self._plan.note_clips(source, {clip["key"]: clip["name"] for clip in clips})
        for clip in (each for each in clips if "error" not in each):
            self._share(clip["body"], SOURCE_CHARACTERS, name)
            self._share(clip, SOURCES, "/".join(filter(None, (name, clip["key"]))))
        by_key: dict[str, list[Pair]] = {}
        for pair in self._to_solve(source):
            by_key.setdefault(pair.key, []).append(pair)
        lengths = []
        for clip in clips:
            pairs = by_key.get(clip["key"], [])
            if "error" in clip:
                self._fail(pairs, clip["error"])
            else:
                self._solving.jobs.extend(self._solving_job(pair, clip) for pair in pairs)
                lengths += [clip["frames"]] * len(pairs)
        self._progress.found(source, lengths)
        self._count(folder, len(lengths))

    def _lacks_source(self, source: Input, folder: Path, reason: str) -> None:
        self._fail(self._to_solve(source), reason)
        self._progress.found(source, [])
        self._count(folder, 0)

    def _share(self, files: ScratchFiles, folder: str, name: str) -> None:
        """Named for its content, so that the pairs of an earlier run keep the file that they were made from."""
        if self._as_arrays and "file" not in files:
            files["file"] = f"{folder}/{name}-{sha256_of(files['arrays'])[:10]}.npz"
            if not self._plan.folder.is_intact(files["file"]):
                self._plan.folder.publish(files["arrays"], files["file"])

    def _solving_job(self, pair: Pair, clip: ScratchFiles) -> QueuedJob:
        if is_robot(pair.target.path):
            return self._robot_job(pair, clip)
        parts = {"source_motion": clip, "source_character": clip["body"], "character": self._targets[pair.target]}
        companions = {key: each["file"] for key, each in parts.items()} if self._as_arrays else None
        inputs = tuple(each["pickle"] for each in parts.values())
        order, mappers = self._plan.order, parts["character"]["mappers"] or clip["body"]["mappers"]
        settings = {"options": order.options, "mode": order.mode, "mappers": mappers, "companions": companions}
        output = new_path(clip["pickle"].parent)
        if self._is_written_by_solver(pair):
            inputs, output = (*inputs, parts["character"]["copy"]), output.with_suffix(f".{order.kind}")
            settings["writing"] = output.suffix, asdict(order.writing)
        if order.stored_scenery:
            inputs, settings["has_scenery"] = (*inputs, order.stored_scenery), True
        job = Job(SOLVING_JOBS, "solve_pair", inputs, output, settings)
        return QueuedJob(job, partial(self._solved, pair, clip, job), partial(self._lost, pair, clip))

    def _robot_job(self, pair: Pair, clip: ScratchFiles) -> QueuedJob:
        """A .blend is made here, from the GLB that the solver writes."""
        order, lost = self._plan.order, partial(self._lost, pair, clip)
        inputs = clip["pickle"], clip["body"]["pickle"], self._targets[pair.target]["pickle"]
        output = new_path(clip["pickle"].parent, ".glb" if order.kind == "blend" else f".{order.kind}")

        def solved(answer: tuple[Record, bytes]) -> None:
            if order.kind != "blend":
                return self._made(pair, clip, output, *answer)
            job = Job(
                BLENDER_JOBS, "robot_as_blend", (output,), output.with_suffix(".blend"), {"fps": answer[0]["fps"]}
            )
            self._writing.jobs.append(QueuedJob(job, lambda _: self._made(pair, clip, job.output, *answer), lost))

        settings = {"options": order.options, "writing": asdict(order.writing)}
        return QueuedJob(Job(ROBOT_JOBS, "solve_robot_pair", inputs, output, settings), solved, lost)

    def _is_written_by_solver(self, pair: Pair) -> bool:
        return self._targets[pair.target]["copy"] is not None

    def _solved(self, pair: Pair, clip: ScratchFiles, solving: Job, answer: tuple[Record, bytes]) -> None:
        facts, picture = answer
        if self._as_arrays or self._is_written_by_solver(pair):
            return self._made(pair, clip, solving.output, facts, picture)
        job = self._writing_job(pair.target, [solving.output], None)

        def written(answer: tuple[list[str], object]) -> None:
            warnings, _ = answer
            solving.output.unlink()
            self._made(pair, clip, job.output, facts | {"warnings": facts["warnings"] + warnings}, picture)

        def failed(reason: str) -> None:
            solving.output.unlink()
            self._lost(pair, clip, self._in_users_names(reason, pair, job.output))

        self._writing.jobs.append(QueuedJob(job, written, failed))

    def _writing_job(self, target: Input, solved: list[Path], names: list[str] | None) -> Job:
        files, order = self._targets[target], self._plan.order
        settings = {"solved": solved, "names": names, "scene": files["scene"], "writing": asdict(order.writing)}
        module, file = (FILE_JOBS, files["copy"]) if files["copy"] else (BLENDER_JOBS, files["path"])
        return Job(module, "write_solved", (file,), new_path(self._scratch, f".{order.kind}"), settings)

    def _in_users_names(self, sentence: str, pair: Pair, draft: Path) -> str:
        """Jobs know only their scratch files."""
        if copy := self._targets[pair.target]["copy"]:
            name = (
                Path(self._plan.path(pair)).name
                if sentence in self._targets[pair.target]["warnings"]
                else pair.target.path.name
            )
            sentence = sentence.replace(copy.name, name)
        return sentence.replace(draft.name, Path(self._plan.path(pair)).name)

    def _facts(self, pair: Pair, draft: Path, facts: Record) -> Record:
        target = self._targets[pair.target]
        warnings = [self._in_users_names(each, pair, draft) for each in facts["warnings"] + target["warnings"]]
        return facts | {"warnings": warnings, "blender": blender_version()}

    def _made(self, pair: Pair, clip: ScratchFiles, draft: Path, facts: Record, picture: bytes) -> None:
        self._plan.note_done(pair, draft, self._facts(pair, draft, facts), picture)
        self._progress.made += 1
        self._progress.frames += facts["frames"]
        self._finished(clip)

    def _lost(self, pair: Pair, clip: ScratchFiles, reason: str) -> None:
        self._fail([pair], reason)
        self._finished(clip)

    def _finished(self, clip: ScratchFiles) -> None:
        self._progress.finished(clip["frames"])
        self._count(clip["pickle"].parent, -1)

    def _count(self, folder: Path, pairs: int) -> None:
        """A source's scratch files go as soon as its last pair is over."""
        self._unfinished[folder] += pairs
        if not self._unfinished[folder]:
            del self._unfinished[folder]
            shutil.rmtree(folder, ignore_errors=True)

    def _fail(self, pairs: list[Pair], reason: str, quietly: bool = False) -> None:
        """The pairs are of one source."""
        for pair in pairs:
            self._plan.note_failed(pair, reason)
        self._progress.failed += len(pairs)
        if pairs and not quietly:
            clips = ", ".join(dict.fromkeys(f"'{pair.clip}'" for pair in pairs if pair.key))
            targets = ", ".join(dict.fromkeys(str(pair.target.path) for pair in pairs))
            self._progress.say(f"Failed: {clips}{' of ' if clips else ''}{pairs[0].source.path} on {targets}: {reason}")
