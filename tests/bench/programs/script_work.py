"""A fixed amount of work, in calls of a small function."""

import time


def step(value: int, i: int) -> int:
    return (value * 31 + i) % 65521


def work() -> int:
    value = 0
    for _ in range(100):
        for i in range(50000):
            value = step(value, i)
    return value


begin = time.monotonic()
print(f"sum={work()} work_ms={(time.monotonic() - begin) * 1000}")
