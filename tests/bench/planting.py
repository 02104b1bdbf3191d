"""Records programs that we did not write, with faults planted in them by programs/planter."""

import dataclasses
import json
import os
import random
import re
import shutil
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from faults import DATA_FILE, KINDS, RUNS, Plan, Planner
from harness import Bench, BenchError, Command

LIMIT_S = 90
MOST_STRETCH = 1.5
ZINK = {
    "MESA_LOADER_DRIVER_OVERRIDE": "zink",
    "GALLIUM_DRIVER": "zink",
    "LIBGL_ALWAYS_SOFTWARE": "1",
}
# lavapipe then compiles and draws less, which leaves a game some of the CPUs.
HASTY_GPU = {"LP_PERF": "no_tex,no_blend,no_depth", "GALLIVM_PERF": "nopt"}
# The tracepoint of wake-ups is found through tracefs. Only the recording sees this mount.
WITH_TRACEFS = [
    *("unshare", "-m", "sh", "-c"),
    '[ -d /sys/kernel/tracing/events ] || mount -t tracefs none /sys/kernel/tracing && exec "$@"',
    "sh",
]


@dataclasses.dataclass
class Program:
    command: str
    first_frame: int  # by which it has started up
    frame_ms: float  # roughly, on lavapipe and two CPUs
    env: Mapping[str, str] = dataclasses.field(default_factory=dict)
    files: Mapping[str, str] = dataclasses.field(default_factory=dict)  # the text at each path
    needs_wine: bool = False


PROGRAMS = {
    "vkcube": Program("vkcube --width 200 --height 200", 100, 1.5),
    "vkd3d-gears": Program("vkd3d-gears", 50, 4),
    "glxgears": Program("glxgears -geometry 200x200", 50, 3, ZINK),
    "mpv": Program(
        "mpv --no-config --vo=gpu --gpu-sw=yes --gpu-api=vulkan --vulkan-device={device} --ao=null "
        "av://lavfi:testsrc2=size=160x120:rate=60",
        30,
        16.7,
    ),
    "dxvk": Program(
        "wine explorer /desktop=bench,640x480 game\\game.exe frames=1000000",
        100,
        2,
        needs_wine=True,
    ),
    "minetest": Program(
        "minetest --config minetest/settings --world {work}/minetest/world --go",
        100,
        20,
        ZINK | HASTY_GPU,
        {
            "minetest/settings": "screen_w=160\nscreen_h=120\nviewing_range=20\n"
            "enable_sound=false\nfps_max_unfocused=60\nfixed_map_seed=1\n",
            "minetest/world/world.mt": "gameid = minetest\n",
        },
    ),
    "warzone": Program(
        "warzone2100 --configdir={work}/warzone --gfxbackend=vulkan --window --resolution=640x480 "
        "--nosound --noshadows --game=FASTPLAY",
        120,
        25,
        HASTY_GPU,
        {"warzone/config": "[General]\nvsync=0\nantialiasing=0\ntextureSize=128\n"},
    ),
    "supertuxkart": Program(
        "supertuxkart --render-driver=vulkan --screensize=320x240 --anisotropic=0 --no-sound "
        "--track=sandtrack --numkarts=2 --profile-time=600 --seed=1",
        200,
        25,
        HASTY_GPU,
    ),
}


def install_planter(bench: Bench, library: Path) -> None:
    """The loader looks in XDG_CONFIG_HOME first, so this layer comes to lie above qprof's."""
    layer = {
        "name": "VK_LAYER_TEST_planter",
        "type": "GLOBAL",
        "library_path": str(shutil.copy(library, bench.work)),
        "api_version": "1.4.341",
        "implementation_version": "1",
        "description": "Plants faults, for qprof's benchmarks",
        "disable_environment": {"PLANTER_DISABLE": "1"},
    }
    folder = bench.work / "config/vulkan/implicit_layer.d"
    folder.mkdir(parents=True)
    (folder / "planter.json").write_text(
        json.dumps({"file_format_version": "1.1.2", "layer": layer})
    )
    with (bench.work / DATA_FILE).open("wb") as file:
        file.write(os.urandom(16 << 20))
        os.fsync(file.fileno())
    bench.env |= {
        "PATH": f"{bench.env['PATH']}:/usr/games",
        "XDG_CONFIG_HOME": str(bench.work / "config"),
        "PLANTER_FILE": str(bench.work / DATA_FILE),
    }


def prepare(bench: Bench, program: Program) -> list[str]:
    """Returns the program's command."""
    for path, text in program.files.items():
        # Through the shell, so that they belong to the user who runs the program.
        bench.run(["sh", "-c", 'mkdir -p "${1%/*}" && printf %s "$2" >"$1"', "sh", path, text])
    if program.needs_wine:
        bench.install_game()
    device = re.search(r"deviceName *= (.*)", bench.run(["vulkaninfo", "--summary"]).out)
    if not device:
        raise BenchError("vulkaninfo lists no device")
    return [word.format(work=bench.work, device=device[1]) for word in program.command.split()]


def stretch(plan: Plan) -> float:
    """How much longer than planned the faults of a single thread took, as on a busy machine."""
    alone = [
        (plan.times_ns[fault.first_frame], fault.ms)
        for fault in plan.faults
        if KINDS[fault.kind].route not in ("pool", "decoy", "spin")
    ]
    return statistics.median([(end - begin) / 1e6 / ms for (begin, end), ms in alone] or [1])


def record(bench: Bench, command: Command, env: Mapping[str, str], plan: Plan, kept: Path) -> None:
    capture, plan_file, log = map(bench.fresh, ("capture", "plan.txt", "log.txt"))
    plan_file.write_text(plan.for_layer())
    recorder: Command = [bench.qprof, "record", "--no-verdict", "-o", capture, "--"]
    run = bench.run(
        [*recorder, "timeout", "--foreground", "-s", "KILL", str(LIMIT_S), *command],
        {**env, "PLANTER_PLAN": str(plan_file), "PLANTER_LOG": str(log)},
    )
    if not log.exists():
        raise BenchError(f"it ended before frame {plan.frames}:\n{run.err}")
    plan.times_ns = [list(map(int, line.split())) for line in log.read_text().splitlines()]
    plan.save(capture)
    shutil.rmtree(kept, ignore_errors=True)
    shutil.copytree(capture, kept)
    print(f"{kept}: {plan.frames} frames in {run.wall_s:.1f} s", file=sys.stderr)
    if stretch(plan) > MOST_STRETCH:
        print(f"  faults took {stretch(plan):.1f} times as long as planned", file=sys.stderr)


def record_set(
    bench: Bench, folder: Path, seed: int, programs: Sequence[str], runs: Sequence[str]
) -> bool:
    """Returns whether all were recorded. One that fails does not stop the others."""
    is_whole = True
    install_planter(bench, bench.build / "tests/lib/libgameplay.so")
    bench.start_display()
    for name in programs:
        program = PROGRAMS[name]
        try:
            command = prepare(bench, program)
            for run in runs:
                dice = random.Random(f"{seed} {name} {run}")
                plan = RUNS[run](Planner(name, program.first_frame, program.frame_ms, dice))
                record(bench, command, program.env, plan, folder / f"{name}-{run}-{seed}")
        except BenchError as error:
            print(f"{name}: {error}", file=sys.stderr)
            is_whole = False
    return is_whole
