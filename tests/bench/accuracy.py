"""How often `qprof report` names the cause of a hitch that was made on purpose: by qprof-demo, or
with the commands below, in programs that we did not write."""

import argparse
import collections
import contextlib
import dataclasses
import json
import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from faults import RUNS
from gains import SHAPES as GAIN_SHAPES
from gains import run_gains
from harness import TOP, Bench, BenchError
from planting import PROGRAMS, WITH_TRACEFS, record_set
from rivals import SMALL_PROGRAMS, run_rivals
from scoring import find_captures, score_set

CAUSES = ["cpu", "gpu", "compile", "present", "io", "preempted", "sync", "blocked", "unknown"]
SEEDED = "cpu,gpu,compile,present,io,preempted,blocked"
PERIOD = 45
LENGTHS = ["--least-ms", "8", "--most-ms", "2000"]
SHAPES = {
    "serial": ["--in-flight", "1"],
    "two in flight": ["--in-flight", "2"],
    "serial, bystanders": ["--in-flight", "1", "--bystanders"],
    "render thread": ["--in-flight", "3", "--render-thread"],
    "render thread, bystanders": ["--in-flight", "3", "--render-thread", "--bystanders"],
}
BYSTANDERS = {"audio", "streamer"}
# With frames in flight, the present that is late may be a neighbour of the frame that was slow.
FRAMES_BEFORE, FRAMES_AFTER = 1, 3
# lavapipe has no external fences.
FAKE_GPU = {"VK_INSTANCE_LAYERS": "VK_LAYER_TEST_fake_gpu"}

Hitch = dict[str, Any]


@dataclasses.dataclass
class Seeded:
    run: str
    frame: int
    cause: str
    culprit: str
    ms: int
    on_loader: bool
    found: Hitch | None = None

    def is_right(self) -> bool:
        hitch = self.found
        if not hitch or hitch["cause"] != self.cause:
            return False
        if self.cause == "present":
            return hitch["culprit"] in ("vkQueuePresentKHR", "vkAcquireNextImageKHR")
        thread = "loader" if self.on_loader else "qprof-demo"
        return self.culprit in hitch["culprit"] and (
            self.cause == "gpu" or hitch["thread"] == thread
        )

    def is_confidently_wrong(self) -> bool:
        hitch = self.found
        return bool(
            hitch and not self.is_right() and hitch["cause"] != "unknown" and not hitch["inferred"]
        )


def record(bench: Bench, name: str, options: Sequence[str], env: dict[str, str]) -> None:
    """Leaves the capture in `name`, and what the demo printed in it."""
    demo = bench.qprof.with_name("qprof-demo")
    said = bench.run([bench.qprof, "record", "--no-verdict", "-o", name, "--", demo, *options], env)
    (bench.work / name / "seeded.txt").write_text(said.out)


def record_all(bench: Bench, seed: int, turns: int) -> None:
    bench.drop_root()
    bench.start_display()
    for index, (shape, options) in enumerate(SHAPES.items()):
        print(f"recording: {shape}", file=sys.stderr)
        common = [*options, *LENGTHS, f"--period={PERIOD}", f"--seed={1000 * seed + index}"]
        for name, more, env in (
            ("seeded", [f"--causes={SEEDED}", f"--frames={8 * turns * PERIOD}"], {}),
            ("sync", ["--causes=sync", f"--frames={turns * PERIOD}"], FAKE_GPU),
            ("steady", ["--steady", "--frames=1000"], {}),
        ):
            record(bench, f"run {name}, {shape}", [*common, *more], env)


def judge(bench: Bench, capture: Path) -> tuple[list[Seeded], list[Hitch]]:
    """Returns the seeded hitches with what was found for each, and all other hitches."""
    report = json.loads(bench.run([bench.qprof, "report", "--json", capture]).out)
    others: list[Hitch] = report["processes"][0]["hitches"]
    lines = re.findall(
        r"frame (\d+): (\w+), (.*), (\d+) ms(.*)", (capture / "seeded.txt").read_text()
    )
    seeded = [
        Seeded(capture.name, int(frame), cause, culprit, int(ms), bool(loader))
        for frame, cause, culprit, ms, loader in lines
    ]
    for one in seeded:
        near = [h for h in others if -FRAMES_BEFORE <= h["frame"] - one.frame <= FRAMES_AFTER]
        one.found = max(near, key=lambda hitch: hitch["duration_ms"], default=None)
        others = [hitch for hitch in others if hitch not in near]
    return seeded, others


def blames_program(hitch: Hitch) -> bool:
    return hitch["cause"] not in ("preempted", "present", "unknown")


def show_matrix(seeded: Sequence[Seeded]) -> None:
    columns = [*CAUSES, "missed"]
    counts = collections.Counter(
        (one.cause, one.found["cause"] if one.found else "missed") for one in seeded
    )
    print(f"{'seeded / found':<15}" + "".join(f"{name:>10}" for name in columns) + "  all right")
    for cause in CAUSES[:-1]:
        right = [one.is_right() for one in seeded if one.cause == cause]
        cells = "".join(f"{counts[cause, name] or '.':>10}" for name in columns)
        print(f"{cause:<15}{cells}  {sum(right)} of {len(right)}")


def describe(hitch: Hitch | None) -> str:
    if not hitch:
        return "no hitch"
    return f"frame {hitch['frame']}, {hitch['duration_ms']} ms, {hitch['cause']}: {hitch['text']}"


def score(bench: Bench, folder: Path) -> bool:
    seeded: list[Seeded] = []
    steady: list[Hitch] = []
    framed = 0

    for capture in sorted(folder.glob("run *")):
        found, others = judge(bench, capture)
        seeded += found
        steady += [] if found else others
        for one in found:
            if not one.is_right():
                print(f"{one.run}: frame {one.frame}, {one.ms} ms of {one.culprit}: ", end="")
                print(describe(one.found))
        for hitch in filter(blames_program, others):
            framed += hitch["thread"] in BYSTANDERS
            print(f"{capture.name}: not seeded: {describe(hitch)}")

    right = sum(one.is_right() for one in seeded) / len(seeded)
    wrong = sum(one.is_confidently_wrong() for one in seeded) / len(seeded)
    blamed = sum(map(blames_program, steady))
    show_matrix(seeded)
    print(f"\nright cause, culprit and thread: {right:.1%} of {len(seeded)} (target: 95%)")
    print(f"wrong, and not marked inferred: {wrong:.1%} (target: under 1%)")
    print(f"steady runs: {len(steady)} hitches, {blamed} blamed on the program (target: 0)")
    print(f"other hitches blamed on a bystander: {framed}")
    return right >= 0.95 and wrong < 0.01 and not blamed


def run_demo(bench: Bench, arguments: argparse.Namespace) -> bool:
    keep = arguments.keep and arguments.keep.resolve()
    if not keep or not keep.exists():
        record_all(bench, arguments.seed, arguments.turns)
        for capture in bench.work.glob("run *") if keep else []:
            shutil.copytree(capture, keep / capture.name)
    bench.wrapper = []
    return score(bench, keep or bench.work)


def run_plant(bench: Bench, arguments: argparse.Namespace) -> bool:
    if not arguments.root:
        bench.drop_root()
    elif os.getuid() == 0:
        bench.wrapper = WITH_TRACEFS
    else:
        raise BenchError("only root can record the true wakers")
    return record_set(bench, arguments.folder, arguments.seed, arguments.programs, arguments.runs)


def run_beside_rivals(bench: Bench, arguments: argparse.Namespace) -> bool:
    bench.drop_root()
    return run_rivals(bench, arguments.seed, arguments.programs, arguments.keep)


def run_without_work(bench: Bench, arguments: argparse.Namespace) -> bool:
    bench.drop_root()
    return run_gains(bench, arguments.shapes)


def run_score(bench: Bench, arguments: argparse.Namespace) -> bool:
    return score_set(bench, arguments.folders, arguments.verbose)


def run_wakers(bench: Bench, arguments: argparse.Namespace) -> bool:
    options = ["-v"] if arguments.verbose else []
    captures = find_captures(arguments.folders)
    print(bench.run([bench.program("hidden_wakers"), *options, *captures]).out, end="")
    return True


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/accuracy", description=__doc__)
    parser.add_argument("--build", type=Path, default=TOP / "build", help="built with the tests")
    parser.add_argument("--qprof", type=Path, help="use this one, not the build's")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, default=5, help="of each stutter, in each shape")
    parser.add_argument("--keep", type=Path, help="keep the captures here, or judge those in it")
    parser.set_defaults(run=run_demo)
    commands = parser.add_subparsers()

    plant = commands.add_parser("plant", help="record real programs with faults planted in them")
    plant.add_argument("folder", type=Path, help="for the captures")
    plant.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    plant.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    plant.add_argument("--root", action="store_true", help="record the true wakers too")
    plant.set_defaults(run=run_plant)

    rivals = commands.add_parser(
        "rivals", help="record beside a CPU hog and under a quota, as root"
    )
    rivals.add_argument("--programs", nargs="+", choices=PROGRAMS, default=SMALL_PROGRAMS)
    rivals.set_defaults(run=run_beside_rivals)

    gains = commands.add_parser("gains", help="check predicted gains by leaving the work out")
    gains.add_argument("--shapes", nargs="+", choices=GAIN_SHAPES, default=GAIN_SHAPES)
    gains.set_defaults(run=run_without_work)

    for name, run, purpose in (
        ("score", run_score, "compare the reports of those captures with what was planted"),
        ("wakers", run_wakers, "hide the wakers of captures made with --root, and infer them"),
    ):
        command = commands.add_parser(name, help=purpose)
        command.add_argument("folders", type=Path, nargs="+", help="captures, or folders of them")
        command.add_argument("-v", "--verbose", action="store_true", help="list the misses")
        command.set_defaults(run=run)
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()

    try:
        with contextlib.ExitStack() as undo:
            bench = Bench(arguments.build.resolve(), undo)
            if arguments.qprof:
                bench.qprof = arguments.qprof.resolve()
            return 0 if arguments.run(bench, arguments) else 1
    except (BenchError, OSError) as error:
        print(f"tests/bench/accuracy: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
