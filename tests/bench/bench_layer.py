"""What the layer and the ITT collector cost the program that they run in."""

from collections.abc import Callable, Mapping

from harness import (
    Bench,
    BenchError,
    Command,
    Comparison,
    Figures,
    Run,
    Target,
    benchmark,
    difference,
    ratio,
)
from turns import Player, Turns, frame_ms, marked_demo

Variables = Mapping[str, str]

QPROF = {"QPROF": "1", "QPROF_DIR": "capture"}
FLOOR = {"VK_INSTANCE_LAYERS": "VK_LAYER_TEST_floor"}
KEEPING_FLOOR = FLOOR | {"FLOOR_KEEPS": "1"}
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


@benchmark
def submit(bench: Bench) -> Comparison:
    """CPU time of the submitting thread, in a flood of tiny submits"""
    count, unit = 20000, "ns per submit"

    def player(env: Variables, *options: str) -> Player:
        def figures(own: Bench, run: Run) -> Figures:
            if env == QPROF:
                require_slices(own, "gpu", count)
            return {unit: run.number("submit_cpu_ns")}

        return Player([bench.program("flood"), str(count), *options], figures, env)

    layers = {"no layer": {}, "floor": FLOOR, "keeping floor": KEEPING_FLOOR, "qprof": QPROF}
    players = {name: player(env) for name, env in layers.items()}
    players["qprof, with a label"] = player(QPROF, "label")
    return Comparison(
        Turns(bench, players, prepare=lambda own: None),
        [
            Target("keeping floor / floor", ratio("keeping floor", "floor", unit)),
            Target("qprof / floor", ratio("qprof", "floor", unit)),
            Target("with a label / floor", ratio("qprof, with a label", "floor", unit)),
        ],
        rounds=41,
    )


def beside_overlay(bench: Bench, draws: int, below: str | None = None) -> Comparison:
    """The loader chains the floor and the fake GPU in no known order, so they stay apart."""
    unit = "µs per frame"

    def player(env: Variables) -> Player:
        layers = ":".join(filter(None, [env.get("VK_INSTANCE_LAYERS"), below]))
        return Player(
            [bench.program("redraw"), "1000", str(draws)],
            lambda own, run: {unit: run.number("frame_cpu_us")},
            {**env, "VK_INSTANCE_LAYERS": layers, "FAKE_GPU_INSTANT": "1"},
        )

    floors = {} if below else {"floor": FLOOR, "keeping floor": KEEPING_FLOOR}
    layers = floors | {"overlay": OVERLAY, "qprof": QPROF}
    players = {"no layer": player({})} | {name: player(env) for name, env in layers.items()}
    added = [Target(f"{name} adds", difference(name, "no layer", unit)) for name in layers]
    least = [Target(f"{name} - overlay", difference(name, "overlay", unit)) for name in floors]
    less = Target("qprof - overlay", difference("qprof", "overlay", unit), at_most=0)
    return Comparison(Turns(bench, players), [*added, *least, less], rounds=61)


@benchmark
def frame_cpu(bench: Bench) -> Comparison:
    """CPU time of all threads, in a program that records its buffers anew and presents"""
    return beside_overlay(bench, draws=0)


@benchmark
def frame_cpu_draws(bench: Bench) -> Comparison:
    """the same with 5,000 draws in each frame"""
    return beside_overlay(bench, draws=5000)


@benchmark
def frame_cpu_own(bench: Bench) -> Comparison:
    """the same on a fake GPU that runs no command, which leaves the layers' own work"""
    return beside_overlay(bench, draws=0, below="VK_LAYER_TEST_fake_gpu")


def frame_time(
    bench: Bench, game: Command, more: Mapping[str, Variables], prepare: Callable[[Bench], None]
) -> Comparison:
    unit = "ms per frame"
    layers = {
        "no layer": {},
        "floor": FLOOR,
        "keeping floor": KEEPING_FLOOR,
        **more,
        "qprof": QPROF,
    }
    players = {
        name: Player(game, lambda own, run: {unit: frame_ms(run)}, env)
        for name, env in layers.items()
    }

    return Comparison(
        Turns(bench, players, prepare),
        [
            *(
                Target(f"{name} / no layer", ratio(name, "no layer", unit))
                for name in ["floor", "keeping floor", *more]
            ),
            Target("qprof / keeping floor", ratio("qprof", "keeping floor", unit)),
            Target("qprof / no layer", ratio("qprof", "no layer", unit)),
        ],
        rounds=15,
    )


@benchmark
def layer_demo(bench: Bench) -> Comparison:
    """frame time of the demo under the layer, its start and exit included"""
    unlabelled = {"QPROF_LABELS=0": QPROF | {"QPROF_LABELS": "0"}}

    return frame_time(bench, marked_demo(bench, 600), unlabelled, Bench.start_display)


@benchmark
def layer_dxvk(bench: Bench) -> Comparison:
    """frame time of a D3D11 game on DXVK and Wine under the layer"""
    game = ["wine", "explorer", "/desktop=bench,640x480", "game\\game.exe", "frames=2000"]

    return frame_time(bench, game, {}, Bench.install_game)


@benchmark
def labels(bench: Bench) -> Comparison:
    """frame time of a program with 2,000 debug labels in each frame"""
    unit = "ms per frame"
    game: Command = [bench.program("many_labels"), "200", "2000"]
    layers = {"QPROF_LABELS=0": QPROF | {"QPROF_LABELS": "0"}, "qprof": QPROF}
    players = {
        name: Player(game, lambda own, run: {unit: frame_ms(run)}, env)
        for name, env in layers.items()
    }
    cost = Target("qprof / QPROF_LABELS=0", ratio("qprof", "QPROF_LABELS=0", unit), at_most=1.05)

    return Comparison(Turns(bench, players), [cost], rounds=15)


@benchmark
def itt(bench: Bench) -> Comparison:
    """CPU time of an ITT task, on its thread"""
    count, unit = 50000, "ns per task"
    collector = {"INTEL_LIBITTNOTIFY64": str(bench.build / "lib/libqprof_itt.so")}

    def run(what: str, env: Variables) -> Figures:
        bench.fresh("capture")
        cpu_ns = bench.run([bench.program("tasks"), what, str(count)], env).number("cpu_ns")
        if env:
            require_slices(bench, "itt", count)
        return {unit: cpu_ns}

    return Comparison(
        {
            "two clock reads": lambda: run("clocks", {}),
            "qprof": lambda: run("tasks", QPROF | collector),
        },
        [Target("qprof - clocks", difference("qprof", "two clock reads", unit))],
        rounds=15,
    )
