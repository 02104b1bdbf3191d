"""Compares what `qprof report` says of stored captures with the faults that were planted."""

import collections
import dataclasses
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from faults import DATA_FILE, DECOY, KINDS, TRUTH_FILE, Fault, Plan
from harness import Bench, BenchError

SURE = 0.9
FIRST_FRAME_SLACK = 5

Answer = dict[str, Any]  # a hitch or a slowdown of the report


def is_sure(answer: Answer | None) -> bool:
    return bool(answer and (answer.get("confidence") or 0) >= SURE)


def describe(answer: Answer | None) -> str:
    if not answer:
        return "nothing"
    frames = answer.get("frame", f"{answer.get('first_frame')}-{answer.get('last_frame')}")
    return (
        f"frame {frames}, {answer['cause']}, {answer['culprit']} on {answer['thread']}, "
        f"confidence {answer.get('confidence')}: {answer.get('text')}"
    )


@dataclasses.dataclass
class Outcome:
    capture: Path
    plan: Plan
    fault: Fault
    answer: Answer | None

    def is_right(self) -> bool:
        if not self.answer or self.answer["cause"] != KINDS[self.fault.kind].cause:
            return False
        culprit = self.answer["culprit"] or ""
        return (
            self.fault.function in culprit
            or (self.fault.kind == "read" and DATA_FILE in culprit)
            # An ordinary user's samples may all miss the function that made the system calls.
            or (self.fault.kind == "kernel" and self.answer.get("owner") == "kernel")
        )

    def __str__(self) -> str:
        fault = self.fault
        begin_ns, end_ns = self.plan.times_ns[fault.first_frame]
        return (
            f"{self.capture} frame {fault.first_frame}: {fault.shape}, {fault.kind}, {fault.ms} ms "
            f"of {fault.function} (took {(end_ns - begin_ns) / 1e6:.0f} ms)\n"
            f"    found {describe(self.answer)}"
        )


def hitch_of(fault: Fault, plan: Plan, hitches: Sequence[Answer]) -> Answer | None:
    """With frames in flight, the one that is late may follow the one with the fault."""
    near = [hitch for hitch in hitches if 0 <= hitch["frame"] - fault.first_frame <= 1]
    begin_ns, end_ns = plan.times_ns[fault.first_frame]

    def overlap_ns(hitch: Answer) -> float:
        hitch_end_ns = hitch["start_ns"] + 1e6 * hitch["duration_ms"]
        return float(min(end_ns, hitch_end_ns) - max(begin_ns, hitch["start_ns"]))

    return max(near, key=overlap_ns, default=None)


def slowdown_of(fault: Fault, slowdowns: Sequence[Answer]) -> Answer | None:
    def distance(slowdown: Answer) -> int:
        return int(abs(slowdown["first_frame"] - fault.first_frame))

    near = [slowdown for slowdown in slowdowns if distance(slowdown) <= FIRST_FRAME_SLACK]
    return min(near, key=distance, default=None)


@dataclasses.dataclass
class Score:
    hitches: list[Outcome] = dataclasses.field(default_factory=list)
    slowdowns: list[Outcome] = dataclasses.field(default_factory=list)
    decoys: int = 0
    steady_runs: int = 0
    # Each of these is a capture and a false answer.
    blamed_decoys: list[tuple[Path, Answer]] = dataclasses.field(default_factory=list)
    steady_slowdowns: list[tuple[Path, Answer]] = dataclasses.field(default_factory=list)

    def add(self, capture: Path, process: dict[str, Any]) -> None:
        plan = Plan.load(capture)
        hitches, slowdowns = process["hitches"], process.get("slowdowns", [])
        if process["frames"]["count"] < plan.frames:
            raise BenchError(f"{capture}: the report lacks some of the {plan.frames} frames")
        for fault in plan.faults:
            if fault.shape == "hitch":
                self.hitches.append(Outcome(capture, plan, fault, hitch_of(fault, plan, hitches)))
            elif fault.shape in ("burst", "step"):
                self.slowdowns.append(Outcome(capture, plan, fault, slowdown_of(fault, slowdowns)))
            self.decoys += fault.shape == "decoy"
        # A decoy can take a CPU from the frame, but is never the work that it waited for.
        self.blamed_decoys += [
            (capture, hitch)
            for hitch in hitches
            if hitch["cause"] != "preempted" and DECOY in (hitch["culprit"] or "")
        ]
        if not plan.faults:
            self.steady_runs += 1
            self.steady_slowdowns += [
                (capture, slowdown)
                for slowdown in slowdowns
                if slowdown["first_frame"] >= plan.first_frame
            ]

    def misses(self) -> Iterator[str]:
        for outcome in self.hitches + self.slowdowns:
            if not outcome.is_right():
                yield str(outcome)
        for capture, answer in self.blamed_decoys:
            yield f"{capture}: a decoy is blamed\n    found {describe(answer)}"
        for capture, answer in self.steady_slowdowns:
            yield f"{capture}: a slowdown in a steady run\n    found {describe(answer)}"


def show_table(title: str, outcomes: Sequence[Outcome], key: Callable[[Outcome], str]) -> None:
    groups = collections.defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    print(f"{title:<22}planted   found   right  right, sure  wrong, sure")
    for name, group in sorted(groups.items()):
        found = sum(bool(one.answer) for one in group)
        right = sum(one.is_right() for one in group)
        sure = [one.is_right() for one in group if is_sure(one.answer)]
        print(
            f"  {name:<20}{len(group):>7}{found:>8}{right:>8}"
            f"{sure.count(True):>13}{sure.count(False):>13}"
        )
    print()


def show_share(name: str, truths: Sequence[bool], target: str) -> float:
    share = sum(truths) / len(truths) if truths else 0
    print(f"{name}: {sum(truths)} of {len(truths)}, {share:.1%} (target: {target})")
    return share


def show_totals(score: Score) -> bool:
    """Returns whether all targets are met."""
    outcomes = score.hitches + score.slowdowns
    answered = score.hitches + [one for one in score.slowdowns if one.answer]
    planted_answers = [one.answer for one in outcomes]
    wrongs = [not one.is_right() for one in outcomes if is_sure(one.answer)]
    wrongs += [
        True for _, hitch in score.blamed_decoys if is_sure(hitch) and hitch not in planted_answers
    ]
    right = show_share("right cause and culprit", [one.is_right() for one in answered], "95%")
    sure = show_share(
        "right answers that are sure",
        [is_sure(one.answer) for one in outcomes if one.is_right()],
        "70%",
    )
    wrong = show_share("sure answers that are wrong", wrongs, "under 2%")
    found = show_share("slowdowns found", [bool(one.answer) for one in score.slowdowns], "95%")
    made_up = sum(is_sure(slowdown) for _, slowdown in score.steady_slowdowns)
    print(f"sure slowdowns in {score.steady_runs} steady runs: {made_up} (target: 0)")
    print(f"hitches blamed on one of {score.decoys} decoys: {len(score.blamed_decoys)}")
    return right >= 0.95 and sure >= 0.7 and wrong < 0.02 and found >= 0.95 and not made_up


def find_captures(paths: Sequence[Path]) -> list[Path]:
    captures = sorted(file.parent for path in paths for file in path.resolve().rglob(TRUTH_FILE))
    if not captures:
        raise BenchError(f"no capture with a {TRUTH_FILE} in {', '.join(map(str, paths))}")
    return captures


def score_set(bench: Bench, paths: Sequence[Path], verbose: bool) -> bool:
    score = Score()
    for capture in find_captures(paths):
        report = json.loads(bench.run([bench.qprof, "report", "--json", capture]).out)
        presenting = [process for process in report["processes"] if process["frames"]]
        if not presenting:
            raise BenchError(f"{capture}: the report has no frames")
        score.add(capture, max(presenting, key=lambda process: process["frames"]["count"]))
    if verbose:
        print(*score.misses(), "", sep="\n")
    show_table("hitches by kind", score.hitches, lambda one: one.fault.kind)
    show_table("hitches by program", score.hitches, lambda one: one.plan.program)
    show_table("slowdowns by kind", score.slowdowns, lambda one: one.fault.kind)
    show_table("slowdowns by shape", score.slowdowns, lambda one: one.fault.shape)
    show_table("slowdowns by program", score.slowdowns, lambda one: one.plan.program)
    return show_totals(score)
