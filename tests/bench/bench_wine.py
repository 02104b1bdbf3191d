"""How fast Wine's logs become traces."""

from harness import Bench, BenchError, Comparison, Figures, Target, benchmark, ratio


@benchmark
def fsync_log(bench: Bench) -> Comparison:
    """A 2 GB fsync log to a Perfetto trace"""
    megabytes = 2000
    log = bench.work / "steam-480.log"

    # Perfetto takes too long over the large trace, so a small one shows that the work is done.
    waits = bench.run([bench.program("fsync_log"), log, "2"]).number("waits")
    found = bench.query(log, "select count(*) from slice where category = 'wine.wait'")
    if found != waits:
        raise BenchError(f"the trace has {found:.0f} waits instead of {waits:.0f}")
    bench.run([bench.program("fsync_log"), log, str(megabytes)])

    def convert() -> Figures:
        run = bench.run([bench.qprof, "convert", log, "-o", bench.fresh("log.pftrace")])
        return {"s": run.wall_s, "MB/s": megabytes / run.wall_s, "peak MB": run.peak_mb}

    return Comparison(
        {
            "grep -c": lambda: {"s": bench.run(["grep", "-c", "fsync", log]).wall_s},
            "qprof": convert,
        },
        [
            Target("qprof / grep", ratio("qprof", "grep -c", "s")),
            Target("MB/s", lambda figures: figures["qprof"]["MB/s"]),
        ],
        rounds=7,
    )
