"""What it costs a runtime to describe its code."""

from collections.abc import Mapping

from harness import (
    DEPS,
    TOP,
    Bench,
    BenchError,
    Command,
    Comparison,
    Figures,
    Target,
    benchmark,
    ratio,
)

SCRIPTS = TOP / "tests/bench/programs"
PYTHON = DEPS / "python/bin/python"


def record(
    bench: Bench, command: Command, *, jit: bool, env: Mapping[str, str] | None = None
) -> Figures:
    capture = bench.fresh("capture")
    switches = ["--jit"] if jit else []
    run = bench.run(
        [bench.qprof, "record", "--no-verdict", *switches, "-o", capture, "--", *command],
        {"PYTHONDONTWRITEBYTECODE": "1", **(env or {})},
    )
    if jit and not any(capture.glob("*.dump")):
        raise BenchError(f"{command[0]} left no jitdump:\n{run.err}")
    return {"ms of work": run.number("work_ms")}


def cost(variant: str, peer: str) -> Target:
    return Target(f"{variant} / {peer}", ratio(variant, peer, "ms of work"))


@benchmark
def jit_node(bench: Bench) -> Comparison:
    """A node script that compiles all the time, recorded with and without --jit"""
    command: Command = ["node", SCRIPTS / "script_work.js"]
    return Comparison(
        variants={
            "record": lambda: record(bench, command, jit=False),
            "--jit": lambda: record(bench, command, jit=True),
        },
        targets=[cost("--jit", "record")],
    )


@benchmark
def jit_python(bench: Bench) -> Comparison:
    """A Python script of small calls, with perf support, and with its JIT under qprof_jit"""
    script = SCRIPTS / "script_work.py"
    return Comparison(
        variants={
            "record": lambda: record(bench, [PYTHON, script], jit=False),
            "--jit": lambda: record(bench, [PYTHON, script], jit=True),
            "JIT on": lambda: record(bench, [PYTHON, script], jit=False, env={"PYTHON_JIT": "1"}),
            "qprof_jit": lambda: record(bench, [PYTHON, "-m", "qprof_jit", script], jit=True),
        },
        targets=[cost("--jit", "record"), cost("qprof_jit", "JIT on")],
    )
