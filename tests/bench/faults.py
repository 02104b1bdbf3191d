"""The faults that are planted in real programs, and the plans that a seed makes of them."""

import dataclasses
import json
import random
from pathlib import Path

# The functions are those of programs/planter/work.c, and the routes those of routes.c.
BUSY_FUNCTIONS = [
    "update_particles",
    "rebuild_navmesh",
    "solve_contacts",
    "collect_garbage",
    "PollJoysticks",
    "unlock_achievements",
    "compact_meshes",
    "serialize_world",
]
USUAL_JOB, USUAL_JOBS_MS = "animate_crowd", 0.4
DECOY = "mix_ambience"
DATA_FILE = "terrain.pak"
TRUTH_FILE = "planted.json"


@dataclasses.dataclass(frozen=True)
class Kind:
    route: str
    cause: str = "cpu"
    function: str | None = None  # or else any busy one


KINDS = {
    "function": Kind("direct"),
    "condition": Kind("condition"),
    "mutex": Kind("mutex"),
    "join": Kind("join"),
    "eventfd": Kind("eventfd"),
    "spin": Kind("spin"),
    "naps": Kind("naps"),
    "small jobs": Kind("pool"),
    "more jobs": Kind("pool", function=USUAL_JOB),
    "kernel": Kind("direct", function="reserve_arena"),
    "read": Kind("direct", "io", "load_terrain"),
    "sleep": Kind("direct", "blocked", "query_lobby"),
    "decoy": Kind("decoy", function=DECOY),
}
SLOWDOWN_KINDS = ["function", "condition", "mutex", "eventfd", "small jobs", "more jobs"]


@dataclasses.dataclass
class Fault:
    shape: str  # hitch, burst or step; decoy and usual are not to be blamed
    kind: str
    function: str
    first_frame: int
    last_frame: int
    ms: float  # in each frame


@dataclasses.dataclass
class Plan:
    program: str
    first_frame: int  # those before it are the program's start-up
    frames: int
    faults: list[Fault] = dataclasses.field(default_factory=list)
    # Once it has run: when each frame's faults began and ended.
    times_ns: list[list[int]] = dataclasses.field(default_factory=list)

    def for_layer(self) -> str:
        return f"{self.frames}\n" + "".join(
            f"{fault.first_frame} {fault.last_frame} {KINDS[fault.kind].route} "
            f"{fault.function} {round(1000 * fault.ms)}\n"
            for fault in self.faults
        )

    def save(self, capture: Path) -> None:
        (capture / TRUTH_FILE).write_text(json.dumps(dataclasses.asdict(self)))

    @staticmethod
    def load(capture: Path) -> "Plan":
        fields = json.loads((capture / TRUTH_FILE).read_text())
        return Plan(**{**fields, "faults": [Fault(**fault) for fault in fields["faults"]]})


@dataclasses.dataclass
class Planner:
    """Makes one plan. Slow programs get longer faults, and fewer frames between them."""

    program: str
    first_frame: int
    frame_ms: float
    dice: random.Random

    def __post_init__(self) -> None:
        self.plan = Plan(self.program, self.first_frame, self.first_frame)

    def skip(self, ms: float, least_frames: int) -> int:
        frames = max(least_frames, ms / self.frame_ms)
        self.plan.frames += round(frames * self.dice.uniform(1, 1.3))
        return self.plan.frames

    def add(self, shape: str, kind: str, first_frame: int, ms: float) -> None:
        """Adds a fault that lasts until the plan's present end."""
        function = KINDS[kind].function or self.dice.choice(BUSY_FUNCTIONS)
        # The workers share the time, on two CPUs at least.
        ms *= 2 if KINDS[kind].route == "pool" else 1
        fault = Fault(shape, kind, function, first_frame, self.plan.frames, round(ms, 1))
        self.plan.faults.append(fault)

    def with_usual_jobs(self) -> Plan:
        usual = Fault("usual", "more jobs", USUAL_JOB, 0, 1 << 30, USUAL_JOBS_MS)
        self.plan.faults.insert(0, usual)
        return self.plan

    def hitches(self) -> Plan:
        """Each kind, twice if there is time. A third of them have a decoy beside them."""
        kinds = list(KINDS) * (2 if self.frame_ms < 30 else 1)
        self.dice.shuffle(kinds)
        for kind in kinds:
            frame = self.skip(80, 12)
            ms = max(30, 1.5 * self.frame_ms) * self.dice.uniform(1, 2.5)
            if kind == "decoy" or self.dice.random() < 1 / 3:
                self.add("decoy", "decoy", frame, ms * self.dice.uniform(0.6, 1.4))
            if kind != "decoy":
                self.add("hitch", kind, frame, ms)
        self.skip(80, 12)
        return self.with_usual_jobs()

    def slowdowns(self) -> Plan:
        """Bursts, and then a step that lasts to the end."""
        shapes = ["burst"] * (3 if self.frame_ms < 10 else 1) + ["step"]
        for shape, kind in zip(shapes, self.dice.sample(SLOWDOWN_KINDS, len(shapes)), strict=True):
            first_frame = self.skip(400, 45)
            self.skip(0, self.dice.randint(12, 30) if shape == "burst" else 50)
            ms = max(6, 1.2 * self.frame_ms) * self.dice.uniform(1, 1.6)
            self.add(shape, kind, first_frame, ms)
        self.plan.faults[-1].last_frame = 1 << 30
        return self.with_usual_jobs()

    def steady(self) -> Plan:
        self.skip(2000, 120)
        return self.plan


RUNS = {"hitches": Planner.hitches, "slowdowns": Planner.slowdowns, "steady": Planner.steady}
