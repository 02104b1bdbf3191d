"""Runs real programs beside real rivals, and checks whom the report blames."""

import contextlib
import dataclasses
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Bench, BenchError
from planting import PROGRAMS, prepare
from scoring import Answer, describe

HOG = "cruncher"
TURNS = 6
SMALL_PROGRAMS = ["vkcube", "vkd3d-gears", "glxgears", "mpv"]
CGROUPS = Path("/sys/fs/cgroup")


@dataclasses.dataclass
class Run:
    bench: Bench
    game: int  # its pid
    undo: contextlib.ExitStack


Disturb = Callable[[float], None]  # for that many seconds


@dataclasses.dataclass
class Rival:
    prepare: Callable[[Run], Disturb]
    owner: str | None  # None if nothing is to be blamed on the machine
    conditions: tuple[str, ...] = ()


def nothing(_: Run) -> Disturb:
    return time.sleep


def hog(run: Run) -> Disturb:
    """Its processes start for each turn and end after it, as a build's do."""
    program = shutil.copy("/usr/bin/yes", run.bench.work / HOG)

    def disturb(seconds: float) -> None:
        count = 8 * len(os.sched_getaffinity(0))
        processes = [subprocess.Popen([program], stdout=subprocess.DEVNULL) for _ in range(count)]
        time.sleep(seconds)
        for process in processes:
            process.kill()
        for process in processes:
            process.wait()

    return disturb


@contextlib.contextmanager
def own_cgroup(controller: str) -> Iterator[Path]:
    """A new child of this process's cgroup. It needs root, and cgroups of version 1."""
    lines = [line.split(":") for line in Path("/proc/self/cgroup").read_text().splitlines()]
    paths = [path for _, names, path in lines if controller in names.split(",")]
    if not paths:
        raise BenchError(f"there is no version 1 cgroup for {controller}")
    parent = CGROUPS / controller / paths[0].lstrip("/")
    group = Path(tempfile.mkdtemp(prefix="qprof-bench-", dir=parent))
    group.chmod(0o755)
    try:
        yield group
    finally:
        for pid in (group / "cgroup.procs").read_text().split():
            (parent / "cgroup.procs").write_text(pid)
        group.rmdir()


def quota(run: Run) -> Disturb:
    group = run.undo.enter_context(own_cgroup("cpu"))
    (group / "cgroup.procs").write_text(str(run.game))
    (group / "cpu.cfs_period_us").write_text("50000")
    ample_us = str(100_000 * len(os.sched_getaffinity(0)))
    (group / "cpu.cfs_quota_us").write_text(ample_us)

    def disturb(seconds: float) -> None:
        (group / "cpu.cfs_quota_us").write_text("1000")
        time.sleep(seconds)
        (group / "cpu.cfs_quota_us").write_text(ample_us)

    return disturb


RIVALS = {
    "none": Rival(nothing, None),
    "hog": Rival(hog, "process", ("cpu_rival",)),
    "quota": Rival(quota, "kernel", ("cpu_quota",)),
}

Window = tuple[int, int]


def record(bench: Bench, name: str, rival: Rival, dice: random.Random) -> tuple[Path, list[Window]]:
    capture, windows = bench.fresh("capture"), []
    recorder = [str(bench.qprof), "record", "--no-verdict", "-o", str(capture), "--"]
    command = [*recorder, *prepare(bench, PROGRAMS[name])]

    with contextlib.ExitStack() as undo, tempfile.TemporaryFile() as err:
        process = bench.start(command, PROGRAMS[name].env, subprocess.DEVNULL, err)
        undo.callback(process.wait)
        undo.callback(process.send_signal, signal.SIGTERM)
        time.sleep(1)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        if not children:
            raise BenchError(f"{name} did not start")
        disturb = rival.prepare(Run(bench, int(children[0]), undo))
        time.sleep(1.5)
        for _ in range(TURNS):
            begin_ns = time.monotonic_ns()
            disturb(dice.uniform(0.05, 0.3))
            windows.append((begin_ns, time.monotonic_ns()))
            time.sleep(dice.uniform(0.7, 1))
    return capture, windows


def answers_of(bench: Bench, capture: Path) -> list[Answer]:
    process = json.loads(bench.run([bench.qprof, "report", "--json", capture]).out)["processes"][0]
    return [*process["hitches"], *process["slowdowns"]]


def cost_ms(answer: Answer) -> float:
    if "duration_ms" in answer:
        return float(answer["duration_ms"] - answer["usual_ms"])
    frames = answer["last_frame"] - answer["first_frame"] + 1
    return float(frames * (answer["during_ms"] - answer["usual_ms"]))


def worst_in(answers: list[Answer], window: Window) -> Answer | None:
    near = [each for each in answers if window[0] - 20e6 <= each["start_ns"] < window[1]]
    return max(near, key=cost_ms, default=None)


def run_rivals(bench: Bench, seed: int, programs: list[str], keep: Path | None) -> bool:
    """Each turn of a rival is judged by the costliest hitch or slowdown that began in it."""
    turns = right = hog_turns = named = false_blames = 0

    bench.start_display()
    for kind, rival in RIVALS.items():
        for name in programs:
            capture, windows = record(bench, name, rival, random.Random(f"{seed} {kind} {name}"))
            answers = answers_of(bench, capture)
            if keep:
                shutil.copytree(capture, keep / f"{name}-{kind}", dirs_exist_ok=True)
            if rival.owner is None:
                wrong = [a for a in answers if a["condition"] and a["start_ns"] > windows[0][0]]
                false_blames += len(wrong)
            else:
                found = [answer for window in windows if (answer := worst_in(answers, window))]
                wrong = [answer for answer in found if answer["condition"] not in rival.conditions]
                turns += len(found)
                right += sum(answer["owner"] == rival.owner for answer in found)
                hog_turns += len(found) * (kind == "hog")
                named += sum(answer["culprit"] == HOG for answer in found)
            for answer in wrong:
                print(f"{name} beside {kind}: {describe(answer)}")

    print(f"right owner: {right} of {turns} turns that slowed a frame (target: 95%)")
    print(f"the hog is named: {named} of {hog_turns} (target: 90%)")
    print(f"blames on the machine in quiet runs: {false_blames} (target: 0)")
    return right >= 0.95 * turns and named >= 0.9 * hog_turns and not false_blames
