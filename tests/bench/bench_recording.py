"""What `qprof record` costs a game, beside the layer with `perf record`."""

import re
import shutil

from harness import (
    PERF_RECORD,
    Bench,
    Command,
    Comparison,
    Figures,
    Round,
    Target,
    benchmark,
    ratio,
)
from planting import WITH_TRACEFS
from turns import PATIENCE_S, TURN_S, Player, Turned, Turns, stopwatch

FRAME, CPU = "ms per frame", "% of a core"
LAYER = {"QPROF": "1", "QPROF_DIR": "capture"}
PERF = [*PERF_RECORD, "--user-callchains", "--call-graph", "dwarf", "--switch-events"]
WATCHING_PERCENT = 0.5
# perf takes its child's first stop for its end, so the child leaves the group that takes turns.
UNSTOPPED_PARENT = [
    "python3",
    "-ISc",
    "import os, sys; game = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ); os.setpgrp();"
    "sys.exit(os.waitpid(game, 0)[1] != 0)",
]


def timed(_: Bench, run: Turned) -> Figures:
    return {FRAME: run.wall_s * 1000 / run.number("frames")}


def metered(own: Bench, run: Turned) -> Figures:
    lost = re.search(r"([\d,]+) events were lost|lost (\d+) chunks", run.err)

    return {
        **timed(own, run),
        CPU: 100 * run.leader_cpu_s / run.wall_s,
        "s to finish": run.finish_s,
        "MB": sum(file.stat().st_size for file in (own.work / "capture").iterdir()) / 1e6,
        "losses": float((lost[1] or lost[2]).replace(",", "")) if lost else 0,
    }


def slower(name: str, figures: Round) -> float:
    return 100 * (figures[name][FRAME] / figures["bare"][FRAME] - 1)


def recorders(bench: Bench, game: Command, frames: int) -> dict[str, Player]:
    """Both sample at 1 kHz."""
    if not bench.stays_root:
        bench.drop_root()
    game, env = [*UNSTOPPED_PARENT, *game], stopwatch(frames)
    perf = [*PERF, "-F", "1000"]
    record: Command = [bench.qprof, "record", "-F", "1000", "--no-verdict", "-o", "capture"]
    if bench.stays_root:
        record = [*WITH_TRACEFS, *record]
    return {
        "pair": Player([*perf, "-o", "capture/perf.data", "--", *game], metered, {**env, **LAYER}),
        "qprof": Player([*record, "--", *game], metered, env),
    }


def beside_perf(
    bench: Bench, game: Command, frames: int, most_points: float = 0, turn_s: float = TURN_S
) -> Comparison:
    """`most_points` is by how much qprof may be slower than the pair."""
    players = {
        "bare": Player(game, timed, stopwatch(frames)),
        "layer": Player(game, timed, {**stopwatch(frames), **LAYER}),
        **recorders(bench, game, frames),
    }
    return Comparison(
        Turns(bench, players, turn_s),
        [
            Target("layer, % slower", lambda figures: slower("layer", figures)),
            Target("pair, % slower", lambda figures: slower("pair", figures)),
            Target("qprof, % slower", lambda figures: slower("qprof", figures)),
            Target(
                "qprof - pair, points",
                lambda figures: slower("qprof", figures) - slower("pair", figures),
                at_most=most_points,
            ),
            Target("events lost", lambda figures: figures["qprof"]["losses"], at_most=0),
        ],
    )


def job_system(bench: Bench, workers: int) -> Command:
    return [shutil.copy(bench.program("job_system"), bench.work), str(workers)]


@benchmark
def record_cpu(bench: Bench) -> Comparison:
    """the recorder's own CPU time, in a game with 12 busy workers"""
    own = Target(
        "CPU, less watching / perf's",
        lambda figures: (figures["qprof"][CPU] - WATCHING_PERCENT) / figures["pair"][CPU],
        at_most=2,
    )
    # In one turn each, since a recorder has work to do about every stop.
    return Comparison(
        Turns(bench, recorders(bench, job_system(bench, 12), 400), PATIENCE_S), [own], rounds=5
    )


@benchmark
def record_jobs_12(bench: Bench) -> Comparison:
    """frame time of that game"""
    return beside_perf(bench, job_system(bench, 12), 200, turn_s=0.2)


# Stopping a program wakes all of its threads, so the more it has, the longer are its turns.
@benchmark
def record_jobs_64(bench: Bench) -> Comparison:
    """the same with 64 workers"""
    return beside_perf(bench, job_system(bench, 64), 200, most_points=3, turn_s=0.2)


@benchmark
def record_jobs_300(bench: Bench) -> Comparison:
    """the same with 300"""
    return beside_perf(bench, job_system(bench, 300), 200, most_points=3, turn_s=0.25)


@benchmark
def record_jobs_2000(bench: Bench) -> Comparison:
    """the same with 2,000"""
    return beside_perf(bench, job_system(bench, 2000), 40, most_points=3, turn_s=1)


@benchmark
def record_game(bench: Bench) -> Comparison:
    """frame time of the program that --game names, or else of the demo"""
    demo, *options = bench.demo(1_000_000)

    return beside_perf(bench, bench.game or [shutil.copy(demo, bench.work), *options], 1500)


@benchmark
def record_nothing(bench: Bench) -> Comparison:
    """time to start and to finish, around a program that ends at once"""
    if not bench.stays_root:
        bench.drop_root()

    def run(*recorder: str) -> Figures:
        return {"ms": 1000 * bench.run([*recorder, "-o", bench.fresh("out"), "true"]).wall_s}

    return Comparison(
        {
            "perf": lambda: run(*PERF),
            "qprof": lambda: run(str(bench.qprof), "record"),
        },
        [Target("qprof / perf", ratio("qprof", "perf", "ms"))],
    )


@benchmark
def labels(bench: Bench) -> Comparison:
    """frame time of a program with 2,000 debug labels in each frame"""
    game: Command = [bench.program("many_labels"), "200", "2000"]
    players = {
        "QPROF_LABELS=0": Player(game, timed, {**LAYER, "QPROF_LABELS": "0"}),
        "qprof": Player(game, timed, LAYER),
    }
    cost = Target("qprof / QPROF_LABELS=0", ratio("qprof", "QPROF_LABELS=0", FRAME))

    return Comparison(Turns(bench, players), [cost], rounds=15)
