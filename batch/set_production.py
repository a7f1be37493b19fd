"""Making one file for each character: its pairs are solved as any others are, and then written together."""

from collections import defaultdict
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ..character import limits
from .inputs import Input
from .jobs.clip_choice import names_in_set
from .jobs.review import Review
from .output.state_db import Record
from .plan import Pair, SetPlan
from .production import Production, ScratchFiles
from .workers.dispatch import QueuedJob, work_through
from .workers.pool import Job


class SolvedPair(NamedTuple):
    pair: Pair
    clip: ScratchFiles
    file: Path  # among the scratch files
    facts: Record
    picture: bytes


class SetProduction(Production):
    _plan: SetPlan

    @cached_property
    def _sets(self) -> dict[Input, list[SolvedPair]]:
        return defaultdict(list)

    def run(self) -> None:
        super().run()
        places = {source: i for i, source in enumerate(self._plan.sources)}
        for target, solved in self._sets.items():
            solved.sort(key=lambda each: (places[each.pair.source], each.clip["number"]))
            files = [self._plan.names[each.pair.source] for each in solved]
            names = list(names_in_set([each.clip["name"] for each in solved], files))
            job = self._writing_job(target, [each.file for each in solved], names)
            done, failed = partial(self._written, solved, names, job), partial(self._not_written, solved, job)
            self._writing.jobs.append(QueuedJob(job, done, failed))
        work_through([self._writing], partial(self._progress.show, "writing the characters"))

    def _is_written_by_solver(self, pair: Pair) -> bool:
        return False

    def _solved(self, pair: Pair, clip: ScratchFiles, solving: Job, answer: tuple[Record, bytes]) -> None:
        self._sets[pair.target].append(
            SolvedPair(pair, clip, solving.output.rename(self._scratch / solving.output.name), *answer)
        )
        self._progress.unwritten += 1
        self._finished(clip)
        limits.check_clips(len(self._sets[pair.target]))

    def _written(
        self, solved: list[SolvedPair], names: list[str], job: Job, answer: tuple[list[str], dict[int, Review]]
    ) -> None:
        (warnings, reviews), made = answer, []
        for i, ((pair, _, file, facts, picture), name) in enumerate(zip(solved, names, strict=True)):
            figures, picture = reviews.get(i, ({}, picture))
            own = facts | figures | {"warnings": facts["warnings"] + warnings, "name_in_file": name}
            made.append((pair, self._facts(pair, job.output, own), picture))
            file.unlink()
        self._plan.note_set(job.output, made)
        self._progress.unwritten -= len(solved)
        self._progress.made += len(solved)
        self._progress.frames += sum(each.clip["frames"] for each in solved)

    def _not_written(self, solved: list[SolvedPair], job: Job, reason: str) -> None:
        reason = self._in_users_names(reason, solved[0].pair, job.output)
        self._progress.unwritten -= len(solved)
        self._fail([each.pair for each in solved], reason, quietly=True)
        self._progress.say(f"Failed: every clip on {solved[0].pair.target.path}: {reason}")
