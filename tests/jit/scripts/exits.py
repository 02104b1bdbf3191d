"""A loop whose trace is left in several ways that lead to one place, all of them often."""


def sort_out() -> int:
    total = 0
    for i in range(400_000):
        total += 1
        if i % 5 and i % 7 and i % 11:
            total += 2
        total += 3
    return total


sort_out()
