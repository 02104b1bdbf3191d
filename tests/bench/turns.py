"""Runs a round's variants side by side, one at a time, in short turns.

A shared machine's speed changes by the second, by more than a profiler costs. In short turns each
change falls on all the variants alike. A program is stopped outside its turns, with all that it
has started, so a recorder's work is charged to its own game.

The stopwatch layer prints a line "begin" when the program has warmed up, and one that starts with
"end" after its frames. A Turned's `wall_s` is the time that it was given between the two.
"""

import contextlib
import ctypes
import dataclasses
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from harness import Bench, BenchError, Command, Figures, Round, Run

TURN_S = 0.05
PATIENCE_S = 120


@dataclasses.dataclass
class Turned(Run):
    leader_cpu_s: float  # that the command's own process took meanwhile, without its children
    finish_s: float  # from the last frame until the command ended


def stopwatch(frames: int) -> Mapping[str, str]:
    return {"VK_INSTANCE_LAYERS": "VK_LAYER_TEST_stopwatch", "STOPWATCH_FRAMES": str(frames)}


@dataclasses.dataclass
class Player:
    """It runs in a Bench of its own, with an empty folder "capture"."""

    command: Command
    figures: Callable[[Bench, Turned], Figures]
    env: Mapping[str, str] = dataclasses.field(default_factory=dict)


class Program:
    """A player's process group. `undo` ends it."""

    def __init__(self, bench: Bench, player: Player, undo: contextlib.ExitStack) -> None:
        bench.run(["mkdir", bench.fresh("capture")])
        self.name = player.command[0]
        self.out = b""
        self.err = undo.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.given_s = self.begin_cpu_s = self.end_cpu_s = 0.0
        self.process = undo.enter_context(
            bench.start(player.command, player.env, subprocess.PIPE, self.err, own_group=True)
        )
        undo.callback(self.send, signal.SIGKILL)

    def send(self, number: signal.Signals) -> None:
        if self.process.returncode is None:
            os.killpg(self.process.pid, number)

    def has_said(self, word: str) -> bool:
        return f"\n{word}".encode() in b"\n" + self.out

    def errors(self) -> str:
        self.err.seek(0)
        return self.err.read().decode(errors="replace")

    def cpu_s(self) -> float:
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.process.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value)

    def run_until(self, word: str, limit_s: float) -> float:
        """Returns for how long it ran."""
        assert self.process.stdout
        pipe, begin = self.process.stdout.fileno(), time.monotonic()

        self.send(signal.SIGCONT)
        while not self.has_said(word):
            if not select.select([pipe], [], [], max(begin + limit_s - time.monotonic(), 0))[0]:
                break
            more = os.read(pipe, 4096)
            if not more:
                raise BenchError(f'{self.name} never said "{word}":\n{self.errors()}')
            self.out += more
        self.send(signal.SIGSTOP)
        return time.monotonic() - begin

    def warm_up(self) -> None:
        self.run_until("begin", PATIENCE_S)
        if not self.has_said("begin"):
            raise BenchError(f"{self.name} did not begin:\n{self.errors()}")
        self.begin_cpu_s = self.cpu_s()

    def take_turn(self, length_s: float) -> None:
        self.given_s += self.run_until("end", length_s)
        self.end_cpu_s = self.cpu_s()
        if self.given_s > PATIENCE_S:
            raise BenchError(f"{self.name} did not end:\n{self.errors()}")

    def finish(self) -> Turned:
        begin = time.monotonic()
        self.send(signal.SIGCONT)
        self.out += self.process.communicate()[0]
        if self.process.returncode:
            raise BenchError(f"{self.name} ended with {self.process.returncode}:\n{self.errors()}")
        return Turned(
            self.given_s,
            self.out.decode(errors="replace"),
            self.errors(),
            self.end_cpu_s - self.begin_cpu_s,
            time.monotonic() - begin,
        )


class Turns:
    """The players share no display, where their windows would overlap."""

    def __init__(self, bench: Bench, players: Mapping[str, Player], turn_s: float = TURN_S) -> None:
        self.players = players
        self.turn_s = turn_s
        self.benches = {name: bench.sibling() for name in players}
        for own in self.benches.values():
            own.start_display()

    def __iter__(self) -> Iterator[str]:
        return iter(self.players)

    def __call__(self, order: Sequence[str]) -> Round:
        with contextlib.ExitStack() as undo:
            programs = {}
            for name in order:
                programs[name] = Program(self.benches[name], self.players[name], undo)
                programs[name].warm_up()
            while running := [each for each in programs.values() if not each.has_said("end")]:
                for program in running:
                    program.take_turn(self.turn_s)
            runs = {name: program.finish() for name, program in programs.items()}
        return {name: self.players[name].figures(self.benches[name], runs[name]) for name in order}
