"""hitch.py LIBRARY: in frame 30, numba compiles `heavy`."""

import ctypes
import importlib
import sys

numba = importlib.import_module("numba")
end_frame = ctypes.CDLL(sys.argv[1]).end_frame


def first(count: int) -> int:
    return count + 1


def heavy(count: int) -> int:
    total = 0
    for i in range(count):
        total = (total * 31 + i) % 65521
    return total


numba.njit(first)(1)
end_frame()
for frame in range(60):
    if frame == 30:
        numba.njit(heavy)(1)
    end_frame()
