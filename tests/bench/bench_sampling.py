"""How fast recordings are read."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from harness import (
    DEPS,
    PERF_RECORD,
    TOP,
    Bench,
    BenchError,
    Command,
    Comparison,
    Figures,
    Target,
    benchmark,
    ratio,
)

NODE_STACKS = 250_000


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
            Target("samply / qprof", ratio("samply import", "qprof convert", "s"), at_least=4),
            Target("samply / no trace", ratio("samply import", "qprof jit, no trace", "s")),
            Target("memory, qprof / perf", ratio("qprof convert", "perf script", "MB")),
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
            Target("samply / qprof", ratio("samply import", "qprof convert", "s")),
            Target("samply with names / qprof", ratio("samply, with names", "qprof convert", "s")),
            Target("samply / 20 frames", ratio("samply import", "qprof, 20 frames", "s")),
        ],
        rounds=31,
    )
