"""What the benchmarks share. tests/bench/run finds them in the files bench_*.py:

    @benchmark
    def example(bench: Bench) -> Comparison:
        '''One line that says what is measured.'''
        return Comparison(
            variants={
                "peer": lambda: {"s": bench.run(["peer"]).wall_s},
                "qprof": lambda: {"s": bench.run([bench.qprof, "..."]).wall_s},
            },
            targets=[Target("qprof / peer", ratio("qprof", "peer", "s"), at_most=1.2)],
        )

A round runs each variant once, in a shuffled order. A target is worked out within each round, so
that a slow spell of the machine falls on both of its sides. For small differences, turns.py
interleaves the variants more finely.
"""

import contextlib
import dataclasses
import os
import platform
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Protocol

TOP = Path(__file__).resolve().parents[2]
DEPS = TOP / ".deps"
NOBODY = 65534
PERF_RECORD = ["perf", "record", "--no-buildid-cache", "-k", "CLOCK_MONOTONIC", "-e", "cpu-clock:u"]

Figures = Mapping[str, float]  # of one run, by unit
Round = Mapping[str, Figures]  # by variant
Command = Sequence[str | Path]


class BenchError(Exception):
    """A run failed, or did not do the work that it is timed for."""


@dataclasses.dataclass
class Target:
    """With neither limit, it is only shown."""

    name: str
    value: Callable[[Round], float]
    at_most: float | None = None
    at_least: float | None = None


class Interleaved(Protocol):
    """Variants that run a whole round themselves, in the order of the names given."""

    def __iter__(self) -> Iterator[str]: ...

    def __call__(self, order: Sequence[str]) -> Round: ...


@dataclasses.dataclass
class Comparison:
    variants: Mapping[str, Callable[[], Figures]] | Interleaved
    targets: Sequence[Target]
    rounds: int = 9

    def run_round(self, order: Sequence[str]) -> Round:
        if isinstance(self.variants, Mapping):
            return {name: self.variants[name]() for name in order}
        return self.variants(order)


def ratio(variant: str, peer: str, unit: str) -> Callable[[Round], float]:
    return lambda figures: figures[variant][unit] / figures[peer][unit]


def difference(variant: str, peer: str, unit: str) -> Callable[[Round], float]:
    return lambda figures: figures[variant][unit] - figures[peer][unit]


@dataclasses.dataclass
class Run:
    wall_s: float
    out: str
    err: str

    def number(self, key: str) -> float:
        """What the program printed as KEY=NUMBER."""
        found = re.search(rf"\b{key}=([-+.\de]+)", self.out)
        if not found:
            raise BenchError(f"no {key}= in the output:\n{self.out}{self.err}")
        return float(found[1])


@dataclasses.dataclass
class MeteredRun(Run):
    cpu_s: float  # of all threads, and of the children that were waited for
    peak_mb: float


class Bench:
    """A benchmark's scratch folder and environment. `undo` runs when it has ended."""

    def __init__(self, build: Path, undo: contextlib.ExitStack) -> None:
        self.build = build
        self.game: Command = []  # that the user has chosen
        self.stays_root = False
        self.released: Path | None = None  # a build of the released qprof
        self.undo = undo
        self.qprof = build / "bin/qprof"
        self.wrapper: list[str] = []  # goes before every command
        self.work = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="qprof-bench-")))
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.work),
            "XDG_RUNTIME_DIR": str(self.work),
            "XDG_DATA_DIRS": f"{build}/share:/usr/share:{build}/tests/share",
            "VK_ICD_FILENAMES": os.environ.get(
                "VK_ICD_FILENAMES", f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"
            ),
            "NODEVICE_SELECT": "1",
        }

    def program(self, name: str) -> Path:
        return self.build / "tests/libexec" / name

    def drop_root(self) -> None:
        """Makes all later runs an ordinary user's, with a copy of qprof that it may read."""
        if os.getuid() != 0:
            return
        prefix, copy = self.qprof.parents[1], self.work / "qprof"
        for part in "bin", "lib", "share", "tests/lib", "tests/share":
            if (prefix / part).exists():
                shutil.copytree(prefix / part, copy / part)
        self.qprof = copy / "bin/qprof"
        self.env["XDG_DATA_DIRS"] = f"{copy}/share:/usr/share:{copy}/tests/share"
        os.chown(self.work, NOBODY, NOBODY)
        self.wrapper = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

    def sibling(self) -> "Bench":
        """Another scratch folder, for the same user and the same qprof."""
        other = Bench(self.build, self.undo)
        other.qprof, other.wrapper = self.qprof, self.wrapper
        other.env["XDG_DATA_DIRS"] = self.env["XDG_DATA_DIRS"]
        os.chown(other.work, self.work.stat().st_uid, -1)
        return other

    def fresh(self, name: str) -> Path:
        """A path in the scratch folder, at which there is nothing."""
        path = self.work / name
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        return path

    def start(
        self,
        command: Command,
        env: Mapping[str, str] | None,
        out: IO[bytes] | int,
        err: IO[bytes],
        own_group: bool = False,
    ) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*self.wrapper, *command],
            env={**self.env, **(env or {})},
            cwd=self.work,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            process_group=0 if own_group else None,
        )

    def run(
        self, command: Command, env: Mapping[str, str] | None = None, keep_output: bool = True
    ) -> MeteredRun:
        """Runs in the scratch folder, and raises BenchError unless the status is 0."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            begin = time.monotonic()
            process = self.start(command, env, out if keep_output else subprocess.DEVNULL, err)
            _, status, usage = os.wait4(process.pid, 0)
            wall_s = time.monotonic() - begin
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            err.seek(0)
            texts = out.read().decode(errors="replace"), err.read().decode(errors="replace")
        if process.returncode:
            raise BenchError(f"{command[0]} ended with {process.returncode}:\n{texts[1]}")
        return MeteredRun(wall_s, *texts, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    def query(self, capture: Path, sql: str) -> float:
        """Converts the capture, and asks Perfetto for one number."""
        trace = self.fresh("query.pftrace")
        self.run([self.qprof, "convert", capture, "-o", trace])
        return float(self.run([TOP / "tests/tools/tpq", "--csv", trace, sql]).out.split()[-1])

    def start_display(self) -> None:
        """Gives all later runs an X server."""
        if "DISPLAY" in self.env:
            return
        server = subprocess.Popen(
            [
                "Xvfb",
                "-displayfd",
                "1",
                "-screen",
                "0",
                "800x600x24",
                "-nolisten",
                "tcp",
                "-noreset",
            ],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.undo.enter_context(server)
        self.undo.callback(server.terminate)
        assert server.stdout
        self.env["DISPLAY"] = f":{int(server.stdout.readline())}"

    def demo(self, frames: int) -> list[str]:
        """The command for the demo without stutters. It needs start_display()."""
        return [str(self.build / "bin/qprof-demo"), "--steady", f"--frames={frames}"]

    def install_game(self) -> None:
        """Makes a Wine prefix, and puts the tests' D3D11 game with DXVK at game/game.exe."""
        self.start_display()
        self.env |= {
            "WINEPREFIX": str(self.work / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;d3d11,dxgi=n",
            "DXVK_LOG_PATH": "none",
            "DXVK_STATE_CACHE": "disable",
        }
        self.undo.callback(self.run, ["sh", "-c", "wineserver -k; wineserver -w"])
        self.run(["sh", "-c", "wine wineboot --init && wineserver -w"])
        folder = shutil.copytree(DEPS / "dxvk", self.work / "game")
        shutil.copy(self.program("game.exe"), folder)


Benchmark = Callable[[Bench], Comparison]
BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(function: Benchmark) -> Benchmark:
    BENCHMARKS[function.__name__.replace("_", "-")] = function
    return function
