"""How fast a capture is reported on, beside the released qprof, and how that grows with length."""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from bench_sampling import cost
from harness import TOP, Bench, BenchError, Command, Comparison, Figures, Target, benchmark, ratio

RELEASE = "26be377"
HANDOFF_FRAMES = 2000
# It only fetches the trace from qprof.
FETCHING_BROWSER = r"""#!/bin/bash
[[ $1 =~ 127.0.0.1:([0-9]+)([^&]*) ]] && exec 3<>"/dev/tcp/127.0.0.1/${BASH_REMATCH[1]}" || exit
printf 'GET %s HTTP/1.1\r\nHost: 127.0.0.1:%s\r\n\r\n' "${BASH_REMATCH[2]}" \
    "${BASH_REMATCH[1]}" >&3
cat <&3 >/dev/null
"""


def released_qprof(bench: Bench) -> Path:
    """Builds it from the repository's history, unless --released names it."""
    if bench.released:
        return bench.released
    source, build = bench.fresh("released"), bench.fresh("released-build")
    archive = subprocess.run(["git", "-C", TOP, "archive", RELEASE], stdout=subprocess.PIPE)
    if archive.returncode:
        raise BenchError(f"the repository lacks commit {RELEASE}; --released takes a build of it")
    source.mkdir()
    subprocess.run(["tar", "-xC", source], input=archive.stdout, check=True)
    bench.run(["cmake", "-S", source, "-B", build, "-GNinja", "-DBUILD_TESTING=OFF"])
    bench.run(["ninja", "-C", build, "qprof"])
    return build / "bin/qprof"


def prepare(bench: Bench) -> Path:
    """Gives a copy of the released qprof. An ordinary user records, so wakers are inferred."""
    released = Path(shutil.copy(released_qprof(bench), bench.work / "released-qprof"))

    shutil.copy(bench.program("handoffs"), bench.work)
    bench.start_display()
    bench.drop_root()
    return released


def record(bench: Bench, name: str, game: Command) -> None:
    bench.run([bench.qprof, "record", "--no-verdict", "-o", name, "--", *game])
    print(f"  {sum(file.stat().st_size for file in (bench.work / name).iterdir()) / 1e6:,.0f} MB")


def handoffs(frames: int) -> Command:
    return ["./handoffs", str(frames)]


def whole_reports(bench: Bench, game: Command) -> Comparison:
    """The CSV takes the same analysis, but for the gains, which the released qprof lacks."""
    released = prepare(bench)

    record(bench, "capture", game)
    return Comparison(
        {
            "released": cost(bench, [released, "report", "capture"]),
            "qprof": cost(bench, [bench.qprof, "report", "capture"]),
            "qprof --csv": cost(bench, [bench.qprof, "report", "--csv", "capture"]),
        },
        [
            Target("released / qprof", ratio("released", "qprof", "s"), at_least=2),
            Target("released / qprof --csv", ratio("released", "qprof --csv", "s")),
            Target("memory, qprof / released", ratio("qprof", "released", "MB")),
        ],
    )


@benchmark
def report_vkcube(bench: Bench) -> Comparison:
    """`report` of about 100 MB that are mostly context switches, beside the released qprof"""
    vkcube = ["vkcube", "--width", "64", "--height", "64", "--present_mode", "0", "--c", "6000"]

    return whole_reports(bench, ["env", "LP_NUM_THREADS=16", *vkcube])


@benchmark
def report_jobs(bench: Bench) -> Comparison:
    """the same where a pool's threads wake each other on the critical path"""
    return whole_reports(bench, handoffs(HANDOFF_FRAMES))


@benchmark
def one_frame(bench: Bench) -> Comparison:
    """`report --frame` and `open --frame` of that capture, and of one ten times as long"""
    released = prepare(bench)
    browser = bench.work / "browser"
    browser.write_text(FETCHING_BROWSER)
    browser.chmod(0o755)
    bench.env["BROWSER"] = str(browser)
    record(bench, "short", handoffs(HANDOFF_FRAMES))
    record(bench, "long", handoffs(10 * HANDOFF_FRAMES))

    def ask(command: Command, capture: str, frame: int) -> Callable[[], Figures]:
        return cost(bench, [bench.qprof, *command, capture, f"--frame={frame}"])

    variants = {"released, whole": cost(bench, [released, "report", "short"])}
    targets = []
    for command in ["report"], ["open", "--port=0"]:
        name, long = command[0], f"{command[0]}, ten times"
        variants[name] = ask(command, "short", HANDOFF_FRAMES // 2 + 50)
        variants[long] = ask(command, "long", 5 * HANDOFF_FRAMES + 50)
        targets += [
            Target(f"released / {name}", ratio("released, whole", name, "s"), at_least=8),
            Target(f"{long} / once", ratio(long, name, "s"), at_most=1.5),
        ]
    return Comparison(variants, targets)


@benchmark
def long_capture(bench: Bench) -> Comparison:
    """`report` of an hour of a busy game, and of a tenth of that; needs 6 GB of disk"""

    def report(seconds: int) -> Figures:
        run = bench.run([bench.qprof, "report", "--json", str(seconds)])
        process = json.loads(run.out)["processes"][0]
        causes = [hitch["cause"] for hitch in process["hitches"]]
        if process["frames"]["count"] != 144 * seconds or causes != ["cpu"] * (seconds // 10):
            raise BenchError("the report lacks frames, or does not explain every hitch")
        return {"s": run.wall_s, "peak MB": run.peak_mb}

    for seconds in 360, 3600:
        bench.fresh(str(seconds)).mkdir()
        bench.run([bench.program("long_capture"), str(seconds), str(seconds)])
    return Comparison(
        {"6 minutes": lambda: report(360), "an hour": lambda: report(3600)},
        [
            Target("time, hour / tenth", ratio("an hour", "6 minutes", "s"), at_most=10),
            Target("peak MB, hour", lambda figures: figures["an hour"]["peak MB"]),
        ],
        rounds=3,
    )
