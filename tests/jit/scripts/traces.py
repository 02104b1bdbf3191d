"""Loops for CPython's JIT: one with a branch and a call, and then many that are short-lived."""

import os
import sys
import time


def scale(value: float) -> float:
    return value * 0.5 + 1.0


def crunch(seconds: float) -> float:
    end = time.process_time() + seconds
    total = 0.0
    while time.process_time() < end:
        for i in range(50000):
            total = scale(total) if i & 3 else total + 2.0
    return total


def churn(count: int) -> None:
    """Prints when each function ran. Its trace is then freed, and its address used again."""
    for number in range(count):
        source = (
            f"def turn{number}():\n"
            "  x = 0.0\n"
            "  for i in range(600000):\n"
            "    x = x * 0.5 + 1.0\n"
            f"turn{number}()"
        )
        begin_ns = time.monotonic_ns()
        exec(compile(source, "<turn>", "exec"), {})
        print(number, begin_ns, time.monotonic_ns())


if sys.argv[1] == "churn":
    churn(int(sys.argv[2]))
else:
    child = os.fork() if sys.argv[1] == "fork" else 0
    crunch(0.3)
    if child:
        os.waitpid(child, 0)
