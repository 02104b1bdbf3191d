"""Runs a script under CPython's tracing JIT, and writes the JIT's traces as a jitdump.

    qprof record --jit -- python3 -m qprof_jit SCRIPT [ARGUMENT...]

CPython announces neither a new trace nor where it is. A trace is an "executor" object, which the
garbage collector tracks, so each is found among the young objects: by a thread that polls, or just
before a collection makes it old. What CPython has no interface for is read through /proc/self/mem,
where a wrong guess cannot crash, and is used only if it agrees with what the interfaces do tell.
"""

from __future__ import annotations

import _opcode  # type: ignore[import-not-found]
import argparse
import atexit
import builtins
import collections
import gc
import itertools
import mmap
import opcode
import os
import pkgutil
import runpy
import struct
import sys
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple, Protocol, cast

POLL_INTERVAL_S = 0.005
# Polling is slow where the collector is off, since all objects stay young.
LARGEST_POLL_SHARE = 0.02
WORD = 8
CODE_UNIT = 2
SIDE_TRACE = "py::side-trace::"


class Executor(Protocol):
    def __iter__(self) -> Iterator[tuple[str, int, int, int]]: ...
    def get_jit_code(self) -> bytes | None: ...
    def is_valid(self) -> bool: ...


class MicroOp(NamedTuple):
    name: str
    oparg: int
    target: int  # a bytecode's index or, if it `jumps`, those of two micro-ops
    operand: int
    opcode: int = 0  # 0 if the layout of micro-ops is not the known one
    jumps: bool = False


class Source(NamedTuple):
    code: CodeType
    offset: int  # of the bytecode

    def line(self) -> int:
        ranges = self.code.co_lines()
        return next((line or 0 for start, end, line in ranges if start <= self.offset < end), 0)


class Trace(NamedTuple):
    address: int
    code: bytes
    entry: int  # the offset of the first micro-op
    ops: list[MicroOp]


class Exit(NamedTuple):
    number: int
    address: int  # of its _PyExitData
    offset: int | None
    guards: str


def warn(text: str) -> None:
    print(f"qprof_jit: {text}", file=sys.stderr)


def peek(address: int, size: int) -> bytes:
    """Returns less, or nothing, where the memory is not mapped."""
    with open("/proc/self/mem", "rb", buffering=0) as memory:
        try:
            return os.pread(memory.fileno(), size, address)
        except (OSError, OverflowError):
            return b""


def peek_words(address: int, size: int) -> Sequence[int]:
    data = peek(address, size)
    return memoryview(data[: len(data) // WORD * WORD]).cast("Q")


def read_ops(executor: Executor, fields: Sequence[int]) -> list[MicroOp]:
    """Adds what only the executor's own array of _PyUOpInstruction has."""
    layout = struct.Struct("<HHIQ8x")
    ops = [MicroOp(*op) for op in executor]
    for pointer in fields:
        data = peek(pointer, layout.size * len(ops)) if pointer > id(executor) else b""
        raw = list(layout.iter_unpack(data)) if len(data) == layout.size * len(ops) else []
        if [entry[1:] for entry in raw] == [op[1:4] for op in ops]:
            return [
                op._replace(opcode=entry[0] & 0x7FFF, jumps=entry[0] > 0x7FFF)
                for op, entry in zip(ops, raw, strict=True)
            ]
    return ops


def read_trace(executor: Executor) -> Trace | None:
    """An executor holds the size of its code, the address, and in 3.14 that of the entry."""
    code = executor.get_jit_code() or b""
    fields = peek_words(id(executor), type(executor).__basicsize__ + WORD)
    for size, address, entry in zip(fields, fields[1:], fields[2:], strict=False):
        if code and size == len(code) and peek(address, size) == code:
            offset = entry - address if address <= entry < address + size else 0
            return Trace(address, code, offset, read_ops(executor, fields))
    return None


def find_exits(ops: list[MicroOp], offsets: list[int] | None) -> list[Exit]:
    """CPython numbers them in the order of their micro-ops, whose operand is the exit's data."""
    guards: dict[int, dict[str, None]] = {}
    for op in ops:
        if op.jumps:
            guards.setdefault(op.target & 0xFFFF, {})[op.name] = None
    indexes = [
        i for i, op in enumerate(ops) if op.name.startswith(("_EXIT_TRACE", "_DYNAMIC_EXIT"))
    ]
    return [
        Exit(
            number, ops[i].operand, offsets[i] if offsets else None, " or ".join(guards.get(i, ()))
        )
        for number, i in enumerate(indexes)
    ]


class Stencils(NamedTuple):
    """The JIT copies a stencil of fixed size for each micro-op, and has a table of them. Its
    entries, by opcode, start with a function and that size."""

    table: Sequence[int]
    stride: int

    def place(self, trace: Trace) -> list[int] | None:
        """The offset of each micro-op and of the end, if the code bears them out."""
        if not all(0 < op.opcode * self.stride + 1 < len(self.table) for op in trace.ops):
            return None
        sizes = (self.table[op.opcode * self.stride + 1] for op in trace.ops)
        offsets = list(itertools.accumulate(sizes, initial=trace.entry))
        fits = offsets[-1] <= len(trace.code) and all(
            op.operand.to_bytes(WORD, "little") in trace.code[start:end]
            for op, (start, end) in zip(trace.ops, itertools.pairwise(offsets), strict=True)
            if op.name.startswith("_SET_IP")
        )
        return offsets if fits else None


def interpreter_mappings() -> Iterator[tuple[range, str]]:
    """The addresses and permissions of each mapping of the file that CPython itself is in."""
    with open("/proc/self/maps", errors="replace") as maps:
        rows = [line.split() for line in maps]
    spans = [range(*(int(bound, 16) for bound in row[0].split("-"))) for row in rows]
    file = next(row[3:] for span, row in zip(spans, rows, strict=True) if id(CodeType) in span)
    return ((span, row[1]) for span, row in zip(spans, rows, strict=True) if row[3:] == file)


def find_stencils(sample: Trace) -> Stencils | None:
    """The table has no name in a stripped CPython, so this goes by what it must hold."""
    mappings = list(interpreter_mappings())
    text = next(span for span, permissions in mappings if "x" in permissions)
    opcodes = {op.opcode for op in sample.ops}
    for span in reversed([span for span, permissions in mappings if permissions == "r--p"]):
        words = peek_words(span.start, len(span))
        entries = {
            index
            for index, (function, size) in enumerate(itertools.pairwise(words))
            if size < len(sample.code) and function in text
        }
        for entry, stride in itertools.product(entries, range(3, 17)):
            start = entry - sample.ops[0].opcode * stride
            if start >= 0 and all(start + number * stride in entries for number in opcodes):
                stencils = Stencils(words[start:], stride)
                if stencils.place(sample):
                    return stencils
    return None


def executor_at(code: CodeType, offset: int) -> Executor | None:
    try:
        return cast("Executor", _opcode.get_executor(code, offset))
    except ValueError:
        return None


def make_sample() -> Executor | None:
    """Gets a loop compiled, to learn from its trace."""

    def loop(count: int) -> object:
        texts = {}
        for i in range(count):
            texts[i % 7] = str(abs(i * 3 - 1) // 2)
        return texts

    loop(20_000)
    offsets = range(0, len(loop.__code__.co_code), CODE_UNIT)
    return next(filter(None, (executor_at(loop.__code__, offset) for offset in offsets)), None)


class Sources:
    """Knows code objects by address, which is all that micro-ops have of them."""

    def __init__(self) -> None:
        self._codes: weakref.WeakValueDictionary[int, CodeType] = weakref.WeakValueDictionary()
        for item in gc.get_objects():
            if type(item) is FunctionType:
                self._add(item.__code__)
        sys.addaudithook(self._audit)

    def _add(self, code: object) -> None:
        if type(code) is CodeType and id(code) not in self._codes:
            self._codes[id(code)] = code
            for constant in code.co_consts:
                self._add(constant)

    def _audit(self, event: str, arguments: tuple[object, ...]) -> None:
        if event in ("exec", "function.__new__"):
            self._add(arguments[0])

    def _code_of(self, ops: Sequence[MicroOp]) -> CodeType | None:
        """_SET_IP has both the index of a bytecode and its address in the code object."""
        addresses = (
            op.operand - op.target * CODE_UNIT - CodeType.__basicsize__
            for op in ops
            if op.name.startswith("_SET_IP")
        )
        return next(filter(None, map(self._codes.get, addresses)), None)

    def of(self, ops: list[MicroOp]) -> list[Source | None]:
        """Where each micro-op comes from. A trace follows calls and returns."""
        switches = ("_PUSH_FRAME", "_RETURN_VALUE", "_RETURN_GENERATOR", "_YIELD_VALUE")
        ends = [i + 1 for i, op in enumerate(ops) if op.name.startswith(switches)]
        found: list[Source | None] = []
        exits: dict[int, Source | None] = {}
        callers: list[Source | None] = []
        for start, end in itertools.pairwise([0, *ends, len(ops)]):
            source = None
            if start and ops[start - 1].name.startswith("_PUSH_FRAME"):
                callers.append(found[-1])
            elif callers:
                source = callers.pop()
            code = self._code_of(ops[start:end]) or (source and source.code)
            for op in ops[start:end]:
                index = bytecode_index(op, ops)
                source = Source(code, index * CODE_UNIT) if code and index is not None else source
                found.append(exits.get(len(found), source))
                for way_out in divmod(op.target, 1 << 16) if op.jumps else ():
                    exits.setdefault(way_out, source)
        return found


def bytecode_index(op: MicroOp, ops: list[MicroOp]) -> int | None:
    """None where the micro-op does not tell, as when its exit leads to another branch."""
    if op.jumps:
        way_out = ops[op.target & 0xFFFF]
        return way_out.target if way_out.name.startswith("_DEOPT") else None
    is_sure = op.name.startswith(("_SET_IP", "_START_EXECUTOR"))
    return op.target if is_sure or (op.opcode and op.target) else None


def trace_name(executor: Executor, start: Source | None) -> str:
    """qprof takes these apart again. A side trace is entered only from another trace."""
    if not start:
        return f"{SIDE_TRACE}?:"
    code = start.code
    nearby = range(max(start.offset - CODE_UNIT, 0), start.offset + 2 * CODE_UNIT, CODE_UNIT)
    is_root = any(executor_at(code, at) is executor for at in nearby)
    if not executor.is_valid():  # and so no longer in the bytecode
        names = {opcode.opname[byte] for byte in code.co_code[nearby.start : nearby.stop : 2]}
        is_root = "JUMP_BACKWARD" in names
    kind = "py::trace::" if is_root else SIDE_TRACE
    return f"{kind}{code.co_qualname}:{code.co_filename}:{start.line()}:{start.offset}"


class Jitdump:
    """See Linux's tools/perf/Documentation/jitdump-specification.txt. The last three kinds of
    record are qprof's own, and perf skips them."""

    LOAD, LINES, NOTES, UNLOAD, EXIT = 0, 2, 0x71700001, 0x71700002, 0x71700003
    UNPLACED = 0xFFFFFFFF

    def __init__(self, folder: str) -> None:
        self._pid = os.getpid()
        path = os.path.join(folder, f"jit-{self._pid}.dump")
        self._fd = os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600)
        with open("/proc/self/exe", "rb") as program:
            (machine,) = struct.unpack("<18xH", program.read(20))
        now_ns = time.monotonic_ns()
        header = struct.pack("<6I2Q", 0x4A695444, 1, 40, machine, 0, self._pid, now_ns, 0)
        os.write(self._fd, header)
        # A profiler learns of the file from this mapping.
        mmap.mmap(self._fd, 0, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_EXEC).close()
        self._count = 0

    def close(self) -> None:
        os.close(self._fd)

    @staticmethod
    def _record(kind: int, time_ns: int, fields: bytes) -> bytes:
        return struct.pack("<2IQ", kind, 16 + len(fields), time_ns) + fields

    @staticmethod
    def _text(text: str) -> bytes:
        return text.replace("\0", "").encode(errors="backslashreplace") + b"\0"

    def load(
        self,
        name: str,
        time_ns: int,
        trace: Trace,
        offsets: list[int] | None,
        sources: list[Source | None],
    ) -> int:
        """Returns the index by which to unload it."""
        code = trace.code[: offsets[-1]] if offsets else trace.code.rstrip(b"\0")
        lines = [
            struct.pack("<Q2I", trace.address + offset, source.line() if source else 0, 0)
            + self._text(source.code.co_filename if source else "")
            for offset, source in zip(offsets or (), sources, strict=False)
        ]
        notes = [
            struct.pack("<I", offset) + self._text(f"{op.name} {op.oparg or ''}".rstrip())
            for offset, op in zip(
                offsets or itertools.repeat(self.UNPLACED), trace.ops, strict=False
            )
        ]
        records = [
            self._record(
                kind, time_ns, struct.pack("<2Q", trace.address, len(items)) + b"".join(items)
            )
            for kind, items in ((self.LINES, lines), (self.NOTES, notes))
            if items
        ]
        self._count += 1
        head = struct.pack(
            "<2I4Q", self._pid, self._pid, trace.address, trace.address, len(code), self._count
        )
        records.append(self._record(self.LOAD, time_ns, head + self._text(name) + code))
        os.write(self._fd, b"".join(records))
        return self._count

    def unload(self, index: int) -> None:
        os.write(self._fd, self._record(self.UNLOAD, time.monotonic_ns(), struct.pack("<Q", index)))

    def link(self, index: int, way_out: Exit, target_index: int) -> None:
        offset = self.UNPLACED if way_out.offset is None else way_out.offset
        fields = struct.pack("<2Q2I", index, target_index, way_out.number, offset)
        record = self._record(self.EXIT, time.monotonic_ns(), fields + self._text(way_out.guards))
        os.write(self._fd, record)


class Held(NamedTuple):
    executor: Executor
    load: int  # its index in the dump, or 0
    exits: list[Exit]
    links: dict[int, int]  # by exit: the load that the dump says it leads to
    referents: list[int]  # the ids of the executors that it led to, when its exits were last read


class Watcher:
    """Holds each executor until it is invalid, so that no other gets its address unnoticed."""

    def __init__(self, folder: str, sample: Executor) -> None:
        trace = read_trace(sample)
        if not trace:
            raise NotImplementedError("the traces of this CPython cannot be found in memory")
        self._stencils = find_stencils(trace)
        self._is_executor = type(sample).__instancecheck__
        self._sources = Sources()
        self._folder = folder
        self._dump = Jitdump(folder)
        self._held: dict[int, Held] = {}  # by id
        self._side_names: collections.Counter[str] = collections.Counter()
        self._waiting: list[tuple[Executor, int]] = []  # with a time before it was made
        self._released: set[int] = set()  # the ids of invalid ones that others may still hold
        self._looked_ns = time.monotonic_ns()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        gc.callbacks.append(self._before_collection)
        os.register_at_fork(before=self.stop, after_in_parent=self.start, after_in_child=self._fork)

    def _look(self) -> None:
        """All in one call into C: no other thread may run while this one holds the young objects,
        among which can be a tuple that is still being built."""
        before_ns, now_ns = self._looked_ns, time.monotonic_ns()
        young = itertools.chain.from_iterable(map(gc.get_objects, [0]))
        for executor in list(filter(self._is_executor, young)):
            self._waiting.append((executor, before_ns))
        self._looked_ns = now_ns

    def _before_collection(self, phase: str, _: object) -> None:
        if phase == "start" and self._thread:
            self._look()

    def _name(self, executor: Executor, start: Source | None) -> str:
        """Several exits can lead to one bytecode, and each gets a side trace of its own."""
        name = trace_name(executor, start)
        if name.startswith(SIDE_TRACE):
            self._side_names[name] += 1
        return f"{name}#{self._side_names[name]}" if self._side_names[name] > 1 else name

    def _write(self, executor: Executor, time_ns: int) -> Held:
        trace = read_trace(executor)
        sources = self._sources.of(trace.ops) if trace else []
        if not trace or (sources[0] and sources[0].code.co_filename == __file__):
            return Held(executor, 0, [], {}, [])
        offsets = self._stencils.place(trace) if self._stencils else None
        load = self._dump.load(self._name(executor, sources[0]), time_ns, trace, offsets, sources)
        return Held(executor, load, find_exits(trace.ops, offsets), {}, [])

    def _write_links(self) -> None:
        """The collector tells which executors one leads to, and its memory by which exit."""
        for held in self._held.values():
            referents = [
                key for key in map(id, gc.get_referents(held.executor)) if key in self._held
            ]
            if referents == held.referents:
                continue
            held.referents[:] = referents
            for way_out in held.exits:
                for key in peek_words(way_out.address + WORD, WORD):
                    target = self._held[key].load if key in referents else 0
                    if target and held.links.get(way_out.number) != target:
                        held.links[way_out.number] = target
                        self._dump.link(held.load, way_out, target)

    def _write_waiting(self) -> None:
        released, self._released = self._released, set()
        while self._waiting:
            executor, time_ns = self._waiting.pop(0)
            if id(executor) in released and not executor.is_valid():
                self._released.add(id(executor))
            elif id(executor) not in self._held:
                self._held[id(executor)] = self._write(executor, time_ns)

    def _release(self) -> None:
        for key, held in list(self._held.items()):
            if not held.executor.is_valid():
                del self._held[key]
                self._released.add(key)
                if held.load:
                    self._dump.unload(held.load)

    def _run(self) -> None:
        cost_s, links_due_s, is_last = 0.0, 0.0, False
        try:
            while not is_last:
                is_last = self._stopping.wait(max(POLL_INTERVAL_S, cost_s / LARGEST_POLL_SHARE))
                start_s = time.thread_time()
                self._look()
                cost_s = time.thread_time() - start_s
                self._write_waiting()
                if is_last or time.monotonic() >= links_due_s:
                    start_s = time.thread_time()
                    self._write_links()
                    pause_s = (time.thread_time() - start_s) / LARGEST_POLL_SHARE
                    links_due_s = time.monotonic() + pause_s
                self._release()
        except OSError as error:
            self._thread = None
            warn(f"{self._folder}: {error.strerror}; later traces will have no names")

    def start(self) -> None:
        if self._thread:
            return
        self._stopping.clear()
        self._thread = threading.Thread(target=self._run, name="qprof_jit", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        thread, self._thread = self._thread, None
        if thread:
            self._stopping.set()
            thread.join()

    def _fork(self) -> None:
        """The child's own dump starts with the traces that it inherits."""
        self._dump.close()
        self._dump = Jitdump(self._folder)
        self._waiting = [(held.executor, self._looked_ns) for held in self._held.values()]
        self._side_names.clear()
        self._held.clear()
        self.start()


def switch_jit_on() -> None:
    """Starts Python again if need be. Its support for perf keeps the JIT off."""
    jit = getattr(sys, "_jit", None)
    if not jit or not jit.is_available():
        sys.exit(f"qprof_jit: {sys.executable} has no JIT; it takes a CPython 3.14 built with one")
    wanted = {**os.environ, "PYTHON_JIT": "1"}
    for name in ("PYTHONPERFSUPPORT", "PYTHON_PERF_JIT_SUPPORT"):
        wanted.pop(name, None)
    if jit.is_enabled() and not sys.is_stack_trampoline_active():
        return
    if wanted == dict(os.environ):
        sys.exit("qprof_jit: the JIT stays off; run Python without -E, -I, -X perf or -X perf_jit")
    os.execve(sys.executable, sys.orig_argv, wanted)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m qprof_jit",
        description="Run a script under CPython's JIT, and write its traces as a jitdump.",
    )
    parser.add_argument(
        "-o",
        dest="folder",
        metavar="DIR",
        default=os.environ.get("QPROF_DIR") or os.environ.get("JITDUMPDIR") or ".",
        help="where to write jit-PID.dump (default: $QPROF_DIR, $JITDUMPDIR, or here)",
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT is a module")
    parser.add_argument("command", metavar="SCRIPT [ARGUMENT...]", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("name a script to run")
    if not arguments.is_module and not os.path.exists(arguments.command[0]):
        parser.error(f"{arguments.command[0]}: no such file")
    return arguments


def run_as_main(is_module: bool) -> None:
    """runpy's public functions put the old __main__ back when the script's last line has run, but
    its threads and exit handlers live on. The private one is what `python3 -m` calls."""
    run_module_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]
    module = ModuleType("__main__")
    sys.modules["qprof_jit"] = sys.modules[__name__]
    sys.modules["__main__"] = module
    module.__dict__["__builtins__"] = builtins
    if is_module:
        run_module_as_main(sys.argv[0])
        return

    path = os.path.abspath(sys.argv[0])
    if pkgutil.get_importer(path):  # a folder or a zip file
        sys.path[: 0 if sys.flags.safe_path else 1] = [path]
        run_module_as_main("__main__", alter_argv=False)
        return

    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    kind = SourcelessFileLoader if path.endswith(".pyc") else SourceFileLoader
    module.__file__ = path
    module.__loader__ = kind("__main__", path)
    with open(path, "rb") as file:
        code = pkgutil.read_code(file)
        file.seek(0)
        code = code or compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, module.__dict__)


def main() -> None:
    arguments = parse_arguments()
    switch_jit_on()
    sample = make_sample()
    if not sample:
        sys.exit("qprof_jit: the JIT compiles nothing; is a debugger or a tracer on?")
    try:
        watcher = Watcher(os.path.abspath(arguments.folder), sample)
    except OSError as error:
        sys.exit(f"qprof_jit: {error.filename or arguments.folder}: {error.strerror}")
    except NotImplementedError as error:
        sys.exit(f"qprof_jit: {error}")
    atexit.register(watcher.stop)
    watcher.start()

    sys.argv = arguments.command
    try:
        run_as_main(arguments.is_module)
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals is globals():
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)


if __name__ == "__main__":
    main()
