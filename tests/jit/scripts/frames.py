"""A hot loop, under a callback from native code."""

import time


def spin(seconds: float) -> int:
    end = time.process_time() + seconds
    total = 0
    while time.process_time() < end:
        for i in range(20000):
            total = (total * 31 + i) % 65521
    return total


def weigh(item: int) -> int:
    return spin(0.05) + item


def main() -> None:
    sorted(range(10), key=weigh)


main()
