"""tasks.py LIBRARY: a numba function that begins and ends ITT tasks through that library."""

import ctypes
import sys

import numba  # type: ignore[import-not-found]

library = ctypes.CDLL(sys.argv[1])
begin_task, end_task = library.begin_task, library.end_task
begin_task.argtypes, begin_task.restype = [ctypes.c_long], None
end_task.argtypes, end_task.restype = [], None


@numba.njit  # type: ignore[untyped-decorator]
def simulate(steps: int) -> float:
    total = 1.0
    for step in range(steps):
        begin_task(step)
        for i in range(5_000_000):
            total = total * 0.999 + i
        end_task()
    return total


print(simulate(40))
