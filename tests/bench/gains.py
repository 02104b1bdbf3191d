"""Checks predicted gains by recording the same program again without the work."""

import json
from typing import Any

from harness import Bench

SHAPES = ["slow-simulation", "slow-rendering", "pooled", "forked", "paced"]
FUNCTIONS = {"scan_events", "simulate", "record_draws", "blend_poses", "find_paths"}
TOLERANCE = 0.1


def report_of(bench: Bench, *arguments: str) -> Any:
    capture = bench.fresh("capture")
    command = [str(bench.program("stages")), *arguments]
    bench.run([bench.qprof, "record", "--no-verdict", "-o", capture, "--", *command])
    return json.loads(bench.run([bench.qprof, "report", "--json", capture]).out)["processes"][0]


def run_gains(bench: Bench, shapes: list[str]) -> bool:
    errors: list[float] = []

    bench.start_display()
    for shape in shapes:
        report = report_of(bench, shape)
        for gain in (gain for gain in report["gains"] if gain["culprit"] in FUNCTIONS):
            true_ms = report_of(bench, shape, gain["culprit"])["frames"]["p50_ms"]
            errors.append(gain["p50_ms"] / true_ms - 1)
            print(
                f"{shape}: without {gain['culprit']}, {report['frames']['p50_ms']:.1f} ms became "
                f"{true_ms:.1f}; predicted {gain['p50_ms']:.1f} ({errors[-1]:+.0%}), "
                f"bound by {gain['then_bound_by']}"
            )
    close = sum(abs(error) <= TOLERANCE for error in errors)
    print(f"within {TOLERANCE:.0%} of the true median: {close} of {len(errors)}")
    return 0 < close == len(errors)
