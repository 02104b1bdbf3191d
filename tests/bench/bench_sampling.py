"""What sampling costs a game, and how fast recordings are read."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from harness import (
    DEPS,
    TOP,
    Bench,
    BenchError,
    Command,
    Comparison,
    Figures,
    Round,
    Target,
    benchmark,
    ratio,
)

PERF_RECORD = ["perf", "record", "--no-buildid-cache", "-k", "CLOCK_MONOTONIC", "-e", "cpu-clock:u"]
SWITCH_BYTES = 32
# Times its arguments, and so leaves out a recorder's own start and end.
TIMED = 'begin=$(date +%s%N); "$@"; echo "wall_ns=$(($(date +%s%N) - begin))"'


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.iterdir()) / 1e6


def recorders(bench: Bench, game: Command, key: str, to_ms: float) -> Comparison:
    """`game` prints its frame time as `key`."""
    unit = "ms per frame"

    def run(recorder: Command) -> Figures:
        folder = bench.fresh("capture")
        folder.mkdir()
        done = bench.run([*recorder, *game])
        lost = re.search(r"([\d,]+) events were lost", done.err)
        return {
            unit: done.number(key) * to_ms,
            "MB": megabytes(folder),
            "lost": float(lost[1].replace(",", "")) if lost else 0,
        }

    def run_perf() -> Figures:
        options = ["-F", "1000", "--call-graph", "dwarf", "-o", "capture/perf.data"]
        figures = run([*PERF_RECORD, *options, "--"])
        return {unit: figures[unit], "MB": figures["MB"]}

    def run_layer() -> Figures:
        figures = run(["env", "QPROF=1", "QPROF_DIR=capture"])
        return {unit: figures[unit], "MB": figures["MB"]}

    def run_qprof() -> Figures:
        figures = run([bench.qprof, "record", "--no-verdict", "-o", "capture", "--"])
        stats = bench.run(["perf", "report", "--stats", "-i", "capture/perf.data"]).out
        switches = re.search(r"SWITCH events: +(\d+)", stats)
        if not switches:
            raise BenchError(f"the capture has no context switches:\n{stats}")
        archive = bench.fresh("capture.tar.gz")
        bench.run([bench.qprof, "pack", "capture", "-o", archive])
        return {
            **figures,
            "MB of switches": int(switches[1]) * SWITCH_BYTES / 1e6,
            "MB packed": archive.stat().st_size / 1e6,
        }

    def perf_beside(part: str) -> Callable[[Round], float]:
        return lambda figures: figures["perf"]["MB"] / figures["qprof"][part]

    return Comparison(
        {
            "no profiler": lambda: {unit: run([])[unit]},
            "perf": run_perf,
            "the layer alone": run_layer,
            "qprof": run_qprof,
        },
        [
            Target("perf / no profiler", ratio("perf", "no profiler", unit)),
            Target("qprof / no profiler", ratio("qprof", "no profiler", unit), at_most=1.03),
            Target("qprof / the layer alone", ratio("qprof", "the layer alone", unit)),
            Target("perf's size / qprof's", perf_beside("MB"), at_least=20),
            Target("perf's size / the switches'", perf_beside("MB of switches")),
            Target("perf's size / qprof's, packed", perf_beside("MB packed")),
            Target("events lost", lambda figures: figures["qprof"]["lost"], at_most=0),
        ],
        rounds=11,
    )


@benchmark
def record_demo(bench: Bench) -> Comparison:
    """frame time of the demo under `qprof record` at 1 kHz"""
    count = 600

    bench.start_display()
    return recorders(bench, ["sh", "-c", TIMED, "sh", *bench.demo(count)], "wall_ns", 1e-6 / count)


@benchmark
def record_busy(bench: Bench) -> Comparison:
    """the same for a game whose frames are mostly work on one thread"""
    game: Command = [bench.program("busy_frames"), "100"]

    bench.start_display()
    return recorders(bench, game, "frame_ms", 1)


def cost(bench: Bench, command: Command) -> Callable[[], Figures]:
    def run() -> Figures:
        done = bench.run(command, keep_output=False)
        return {"s": done.wall_s, "CPU s": done.cpu_s, "MB": done.peak_mb}

    return run


def samply_import(*options: str) -> Command:
    samply = DEPS / "samply/bin/samply"

    if not samply.exists():
        raise BenchError("samply is missing; `tests/fetch-deps samply` gets it")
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


@benchmark
def convert_node(bench: Bench) -> Comparison:
    """convert a recording of node with 250,000 stacks and 10,000 JIT loads"""
    node = ["node", "--perf-prof", str(TOP / "tests/bench/programs/modules.js"), "13"]

    record_samples(bench, [*PERF_RECORD, "-F", "20000", "-g", "--", *node], 250_000)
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
        rounds=7,
    )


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
        rounds=7,
    )
