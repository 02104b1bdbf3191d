"""How the report's time and memory grow with the length of a capture."""

import json

from harness import Bench, BenchError, Comparison, Figures, Target, benchmark, ratio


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
            Target("peak MB, hour", lambda figures: figures["an hour"]["peak MB"], at_most=2000),
        ],
        rounds=3,
    )
