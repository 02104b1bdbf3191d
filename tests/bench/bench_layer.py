"""What the layer and the ITT collector cost the program that they run in."""

from collections.abc import Callable, Mapping

from harness import (
    Bench,
    BenchError,
    Comparison,
    Figures,
    Target,
    benchmark,
    difference,
    ratio,
)

Variables = Mapping[str, str]

FLOOR = {"VK_INSTANCE_LAYERS": "VK_LAYER_TEST_floor"}
OVERLAY = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_MESA_overlay",
    "VK_LAYER_MESA_OVERLAY_CONFIG": "gpu_timing=1,no_display=1",
}


def require_slices(bench: Bench, category: str, count: int) -> None:
    """A layer that drops events would look fast."""
    sql = f"select count(*) from slice where category = '{category}'"
    found = bench.query(bench.work / "capture", sql)
    if found != count:
        raise BenchError(f"the capture has {found:.0f} {category} slices instead of {count}")


def beside_floor(
    bench: Bench, run: Callable[[Variables], Figures]
) -> dict[str, Callable[[], Figures]]:
    return {
        "no layer": lambda: run({}),
        "floor": lambda: run(FLOOR),
        "qprof": lambda: run(bench.layer_on()),
    }


@benchmark
def submit(bench: Bench) -> Comparison:
    """CPU time of the submitting thread, in a flood of tiny submits"""
    count = 20000

    def run(env: Variables) -> Figures:
        cpu_ns = bench.run([bench.program("flood"), str(count)], env).number("submit_cpu_ns")
        if "QPROF" in env:
            require_slices(bench, "gpu", count)
        return {"ns per submit": cpu_ns}

    unit, rotating = "ns per submit", "floor, a pair for each batch"
    return Comparison(
        beside_floor(bench, run) | {rotating: lambda: run(FLOOR | {"FLOOR_PAIRS": "500"})},
        [
            Target("a pair for each / floor", ratio(rotating, "floor", unit)),
            Target("qprof / a pair for each", ratio("qprof", rotating, unit)),
            Target("qprof / floor", ratio("qprof", "floor", unit), at_most=1.2),
        ],
        rounds=21,
    )


def beside_overlay(bench: Bench, below: str | None) -> Comparison:
    """The loader chains the floor and the fake GPU in no known order, so they stay apart."""
    unit = "µs per frame"

    def run(env: Variables) -> Figures:
        layers = ":".join(filter(None, [env.get("VK_INSTANCE_LAYERS"), below]))
        env = {**env, "VK_INSTANCE_LAYERS": layers, "FAKE_GPU_INSTANT": "1"}
        return {unit: bench.run([bench.program("redraw"), "600"], env).number("frame_cpu_us")}

    bench.start_display()
    variants = beside_floor(bench, run) | {"overlay": lambda: run(OVERLAY)}
    if below:
        del variants["floor"]
    added = [Target(f"{name} adds", difference(name, "no layer", unit)) for name in variants]
    less = Target("qprof - overlay", difference("qprof", "overlay", unit), at_most=0)
    return Comparison(variants, [*added[1:], less], rounds=31)


@benchmark
def frame_cpu(bench: Bench) -> Comparison:
    """CPU time of all threads, in a program that records its buffers anew and presents"""
    return beside_overlay(bench, below=None)


@benchmark
def frame_cpu_own(bench: Bench) -> Comparison:
    """the same on a fake GPU that runs no command, which leaves the layers' own work"""
    return beside_overlay(bench, below="VK_LAYER_TEST_fake_gpu")


def frame_time(bench: Bench, run: Callable[[Variables], Figures], has_labels: bool) -> Comparison:
    unlabelled = {"QPROF_LABELS=0": lambda: run(bench.layer_on() | {"QPROF_LABELS": "0"})}
    more = unlabelled if has_labels else {}

    return Comparison(
        beside_floor(bench, run) | more,
        [
            Target("floor / no layer", ratio("floor", "no layer", "ms per frame")),
            *(
                Target(f"{name} / no layer", ratio(name, "no layer", "ms per frame"))
                for name in more
            ),
            Target("qprof / no layer", ratio("qprof", "no layer", "ms per frame"), at_most=1.01),
        ],
        rounds=31,
    )


@benchmark
def layer_demo(bench: Bench) -> Comparison:
    """frame time of the demo under the layer, its start and exit included"""
    count = 200

    bench.start_display()
    return frame_time(
        bench,
        lambda env: {"ms per frame": bench.run(bench.demo(count), env).wall_s * 1000 / count},
        has_labels=True,
    )


@benchmark
def layer_dxvk(bench: Bench) -> Comparison:
    """frame time of a D3D11 game on DXVK and Wine under the layer"""
    game = [*bench.install_game(), "frames=1000"]

    return frame_time(
        bench,
        lambda env: {"ms per frame": bench.run(game, env).number("frame_ms")},
        has_labels=False,
    )


@benchmark
def itt(bench: Bench) -> Comparison:
    """CPU time of an ITT task, on its thread"""
    count, unit = 50000, "ns per task"
    collector = {"INTEL_LIBITTNOTIFY64": str(bench.build / "lib/libqprof_itt.so")}

    def run(what: str, env: Variables) -> Figures:
        cpu_ns = bench.run([bench.program("tasks"), what, str(count)], env).number("cpu_ns")
        if env:
            require_slices(bench, "itt", count)
        return {unit: cpu_ns}

    return Comparison(
        {
            "two clock reads": lambda: run("clocks", {}),
            "qprof": lambda: run("tasks", bench.layer_on() | collector),
        },
        [Target("qprof - clocks", difference("qprof", "two clock reads", unit), at_most=100)],
        rounds=15,
    )
