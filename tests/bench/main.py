"""Runs benchmarks beside their peers, and prints medians and spreads."""

import argparse
import contextlib
import importlib
import math
import random
import shlex
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from harness import BENCHMARKS, TOP, Bench, BenchError, Comparison, Round, Target


def measure(comparison: Comparison, count: int) -> list[Round]:
    """The first round only warms the caches."""
    names = list(comparison.variants)
    rounds: list[Round] = []
    for number in range(count + 1):
        if sys.stderr.isatty():
            print(f"  round {number} of {count}", end="\r", file=sys.stderr)
        rounds.append(comparison.run_round(random.Random(number).sample(names, len(names))))
    return rounds[1:]


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """Holds the true median with 95% confidence, by the sign test, given six values or more."""
    ordered, count, cut = sorted(values), len(values), 0
    while sum(math.comb(count, i) for i in range(cut + 2)) / 2**count <= 0.025:
        cut += 1
    return ordered[cut], ordered[-1 - cut]


def text(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def show_variants(comparison: Comparison, rounds: Sequence[Round]) -> None:
    for name in comparison.variants:
        for index, unit in enumerate(rounds[0][name]):
            values = [figures[name][unit] for figures in rounds]
            low, median, high = statistics.quantiles(values, method="inclusive")
            print(
                f"  {'' if index else name:<32}{text(median):>10} {unit:<20}"
                f"quartiles {text(low)} to {text(high)}"
            )


def show_target(target: Target, rounds: Sequence[Round]) -> bool:
    values = [target.value(figures) for figures in rounds]
    median, (low, high) = statistics.median(values), median_interval(values)
    floor = -math.inf if target.at_least is None else target.at_least
    ceiling = math.inf if target.at_most is None else target.at_most
    holds, verdict = floor <= median <= ceiling, ""

    if target.at_most is not None or target.at_least is not None:
        verdict = f"at least {floor}" if target.at_most is None else f"at most {ceiling}"
        verdict += ": holds" if holds else ": MISSED"
        if low < floor < high or low < ceiling < high:
            verdict += ", within the noise"
    interval = f"95%: {text(low)} to {text(high)}"
    print(f"  {target.name:<32}{text(median):>10} {'':<20}{interval:<30}{verdict}".rstrip())
    return holds


def run(name: str, arguments: argparse.Namespace) -> bool:
    print(f"{name}: {BENCHMARKS[name].__doc__}", flush=True)
    try:
        with contextlib.ExitStack() as undo:
            bench = Bench(arguments.build.resolve(), undo)
            bench.game, bench.stays_root = arguments.game, arguments.root
            bench.released = arguments.released
            comparison = BENCHMARKS[name](bench)
            rounds = measure(comparison, arguments.rounds or comparison.rounds)
    except (BenchError, OSError) as error:
        print(f"  FAILED: {error}\n", flush=True)
        return False
    show_variants(comparison, rounds)
    held = [show_target(target, rounds) for target in comparison.targets]
    print(flush=True)
    return all(held)


def main() -> int:
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        importlib.import_module(path.stem)

    parser = argparse.ArgumentParser(
        prog="tests/bench/run",
        description=__doc__,
        epilog="\n".join(f"{name:<18}{body.__doc__}" for name, body in BENCHMARKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all that are below")
    parser.add_argument("--build", type=Path, default=TOP / "build", help="built with the tests")
    parser.add_argument("--rounds", type=int, help="instead of each benchmark's own number")
    parser.add_argument(
        "--game", type=shlex.split, default=[], help="the command that record-game runs"
    )
    parser.add_argument("--root", action="store_true", help="record as root, with the wake-ups")
    parser.add_argument("--released", type=Path, help="commit 26be377's qprof, to save building it")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is called {min(unknown)}; there are {', '.join(BENCHMARKS)}")
    if arguments.rounds is not None and arguments.rounds < 2:
        parser.error("a spread needs at least 2 rounds")
    if not (arguments.build / "tests/libexec").is_dir():
        parser.error(f"{arguments.build} holds no build with the tests; tests/run makes one")

    names = arguments.names or BENCHMARKS
    held = [run(name, arguments) for name in names]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
