"""What sampling costs a game, and how fast recordings are read."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

from bench_layer import KEEPING_FLOOR, QPROF
from harness import (
    DEPS,
    TOP,
    Bench,
    BenchError,
    Command,
    Comparison,
    Figures,
    Round,
    Run,
    Target,
    benchmark,
    ratio,
)
from turns import Player, Turns, frame_ms, marked_demo

PERF_RECORD = ["perf", "record", "--no-buildid-cache", "-k", "CLOCK_MONOTONIC", "-e", "cpu-clock:u"]
SWITCH_BYTES = 32
NODE_STACKS = 250_000
# perf takes its child's first stop for its end, so the child leaves the group that takes turns.
UNSTOPPED_PARENT = [
    sys.executable,
    "-ISc",
    "import os, sys; game = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ); os.setpgrp();"
    "sys.exit(os.waitpid(game, 0)[1] != 0)",
]


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.iterdir()) / 1e6


def recorders(bench: Bench, game: Command) -> Comparison:
    """The floor is the keeping floor's layer, and samples in a ring that nobody reads."""
    unit = "ms per frame"
    perf = [*PERF_RECORD, "-F", "1000", "--call-graph", "dwarf"]

    def timed(_: Bench, run: Run) -> Figures:
        return {unit: frame_ms(run)}

    def sized(own: Bench, run: Run) -> Figures:
        return {**timed(own, run), "MB": megabytes(own.work / "capture")}

    def itemised(own: Bench, run: Run) -> Figures:
        lost = re.search(r"([\d,]+) events were lost", run.err)
        stats = own.run(["perf", "report", "--stats", "-i", "capture/perf.data"]).out
        switches = re.search(r"SWITCH events: +(\d+)", stats)
        if not switches:
            raise BenchError(f"the capture has no context switches:\n{stats}")
        archive = own.fresh("capture.tar.gz")
        own.run([own.qprof, "pack", "capture", "-o", archive])
        return {
            **sized(own, run),
            "MB of switches": int(switches[1]) * SWITCH_BYTES / 1e6,
            "MB packed": archive.stat().st_size / 1e6,
            "lost": float(lost[1].replace(",", "")) if lost else 0,
        }

    def perf_beside(part: str) -> Callable[[Round], float]:
        return lambda figures: figures["perf"]["MB"] / figures["qprof"][part]

    game = [*UNSTOPPED_PARENT, *game]
    unread = ["--switch-events", "--overwrite", "-o", "/dev/null"]
    record: Command = [bench.qprof, "record", "--no-verdict", "-o", "capture"]
    players = {
        "no profiler": Player(game, timed),
        "perf": Player([*perf, "-o", "capture/perf.data", "--", *game], sized),
        "floor": Player([*perf, *unread, "--", *game], timed, KEEPING_FLOOR),
        "the layer alone": Player(game, sized, QPROF),
        "qprof": Player([*record, "--", *game], itemised),
    }
    return Comparison(
        Turns(bench, players),
        [
            *(
                Target(f"{name} / no profiler", ratio(name, "no profiler", unit))
                for name in ["perf", "floor", "the layer alone"]
            ),
            Target("qprof / floor", ratio("qprof", "floor", unit)),
            Target("qprof / no profiler", ratio("qprof", "no profiler", unit), at_most=1.03),
            Target("perf's size / qprof's", perf_beside("MB"), at_least=20),
            Target("perf's size / the switches'", perf_beside("MB of switches")),
            Target("perf's size / qprof's, packed", perf_beside("MB packed")),
            Target("events lost", lambda figures: figures["qprof"]["lost"], at_most=0),
        ],
    )


@benchmark
def record_demo(bench: Bench) -> Comparison:
    """frame time of the demo under `qprof record` at 1 kHz"""
    return recorders(bench, marked_demo(bench, 600))


@benchmark
def record_busy(bench: Bench) -> Comparison:
    """the same for a game whose frames are mostly work on one thread"""
    return recorders(bench, [bench.program("busy_frames"), "150"])


def cost(bench: Bench, command: Command) -> Callable[[], Figures]:
    def run() -> Figures:
        # Replacing a file makes ext4 write the new one out at once.
        for output in ["profile.json", "trace.pftrace"]:
            bench.fresh(output)
        done = bench.run(command, keep_output=False)
        return {"s": done.wall_s, "CPU s": done.cpu_s, "MB": done.peak_mb}

    return run


def fetched(part: str) -> Path:
    if not (DEPS / part).exists():
        raise BenchError(f"{part} is missing; `tests/fetch-deps {part}` gets it")
    return DEPS / part


def samply_import(*options: str) -> Command:
    samply = fetched("samply") / "bin/samply"

    return [samply, "import", "perf.data", "--save-only", "-o", "profile.json", *options]


def convert(bench: Bench, recording: str = "perf.data") -> Command:
    return [bench.qprof, "convert", recording, "-o", "trace.pftrace"]


def require(what: str, found: int, count: int) -> None:
    print(f"  {found:,} {what}")
    if found < count:
        raise BenchError(f"the recording needs at least {count:,}")


def record_samples(bench: Bench, command: Command, count: int) -> None:
    written = re.search(r"(\d+) samples\)", bench.run(command).err)

    require("samples", int(written[1]) if written else 0, count)


def node_readers(bench: Bench, node: Command, rate_hz: int, rounds: int) -> Comparison:
    record_samples(bench, [*PERF_RECORD, "-F", str(rate_hz), "-g", "--", *node], NODE_STACKS)
    listing = json.loads(bench.run([bench.qprof, "jit", "perf.data", "--json"]).out)
    require("JIT loads", len(listing["processes"][0]["code"]), 10_000)
    # Without this, which is not timed, perf script has no names for JIT code.
    inject = ["inject", "--jit", "-i", "perf.data", "-o", "injected.data"]
    bench.run(["perf", "--buildid-dir", "/dev/null", *inject])
    return Comparison(
        {
            "perf script": cost(bench, ["perf", "script", "-i", "injected.data"]),
            "samply import": cost(bench, samply_import()),
            "qprof convert": cost(bench, convert(bench)),
            "qprof jit, no trace": cost(bench, [bench.qprof, "jit", "perf.data"]),
        },
        [
            Target("perf script / qprof", ratio("perf script", "qprof convert", "s"), at_least=10),
            Target("samply / qprof", ratio("samply import", "qprof convert", "s"), at_least=5),
            Target("samply / no trace", ratio("samply import", "qprof jit, no trace", "s")),
            Target("memory, qprof / perf", ratio("qprof convert", "perf script", "MB"), at_most=1),
        ],
        rounds=rounds,
    )


@benchmark
def convert_tsc(bench: Bench) -> Comparison:
    """convert 250,000 stacks and 10,000 JIT loads of node, as the TypeScript compiler runs"""
    tsc = fetched("typescript") / "_tsc.js"
    # It checks itself, and ends with 2 for the errors that it finds.
    node: Command = ["sh", "-c", '"$@"; test $? = 2', "sh", "node", "--perf-prof"]
    node = [*node, "--interpreted-frames-native-stack", tsc, "--checkJs", "--noEmit", tsc]
    cpu_s = bench.run(node, keep_output=False).cpu_s

    return node_readers(bench, node, int(1.1 * NODE_STACKS / cpu_s), rounds=9)


@benchmark
def convert_node(bench: Bench) -> Comparison:
    """the same for a script whose stack changes by four frames from one sample to the next"""
    script = TOP / "tests/bench/programs/modules.js"

    return node_readers(bench, ["node", "--perf-prof", script, "13"], 20_000, rounds=31)


@benchmark
def unwind(bench: Bench) -> Comparison:
    """unwind a recording of the demo by `perf record --call-graph dwarf`"""
    record = [*PERF_RECORD, "-F", "10000", "--call-graph", "dwarf"]

    bench.start_display()
    record_samples(bench, [*record, "--", *bench.demo(4000)], 40_000)
    bench.run([*record, "-o", "short.data", "--", *bench.demo(20)])
    return Comparison(
        {
            "samply import": cost(bench, samply_import()),
            "samply, with names": cost(bench, samply_import("--unstable-presymbolicate")),
            "qprof convert": cost(bench, convert(bench)),
            "qprof, 20 frames": cost(bench, convert(bench, "short.data")),
        },
        [
            Target("samply / qprof", ratio("samply import", "qprof convert", "s"), at_least=3),
            Target("samply with names / qprof", ratio("samply, with names", "qprof convert", "s")),
            Target("samply / 20 frames", ratio("samply import", "qprof, 20 frames", "s")),
        ],
        rounds=31,
    )
