"""What holds most of the time but depends on the scheduler, and so is a rate and not a test."""

import os
import signal

from harness import Bench, BenchError, Comparison, Figures, Target, benchmark

DEATHS = 10


@benchmark
def death(bench: Bench) -> Comparison:
    """How often a batch that ended 50 ms before the program died is in the capture"""

    def die(scenario: str, number: signal.Signals) -> Figures:
        whole = 0
        for _ in range(DEATHS):
            capture = bench.fresh("capture")
            bench.run(
                [
                    "sh",
                    "-c",
                    f'"$0" {scenario}; [ $? = {128 + number} ]',
                    bench.program("lifetime"),
                ],
                {"QPROF": "1", "QPROF_DIR": str(capture)},
            )
            whole += bench.query(capture, "select count(*) from slice where category = 'gpu'") == 10
        return {"% whole": 100 * whole / DEATHS}

    return Comparison(
        {
            "SIGKILL": lambda: die("killed", signal.SIGKILL),
            "SIGSEGV": lambda: die("crash", signal.SIGSEGV),
        },
        [
            Target("% whole, SIGKILL", lambda run: run["SIGKILL"]["% whole"], at_least=90),
            Target("% whole, SIGSEGV", lambda run: run["SIGSEGV"]["% whole"], at_least=90),
        ],
        rounds=3,
    )


@benchmark
def dxvk_answers(bench: Bench) -> Comparison:
    """How often an ordinary user's report names the culprit of a stall under Wine and DXVK"""

    def ask() -> Figures:
        tests = bench.build / "tests/bin/e2e_dxvk"
        out = bench.run([tests, "*_is_not_misjudged"], os.environ).out
        if "answer: " not in out:
            raise BenchError(f"the tests gave no answers:\n{out}")
        return {"% right": 100 * out.count("answer: right") / out.count("answer: ")}

    return Comparison(
        {"qprof": ask},
        [Target("% right", lambda run: run["qprof"]["% right"], at_least=75)],
        rounds=7,
    )
