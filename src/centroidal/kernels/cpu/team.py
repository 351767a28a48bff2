"""Kernels that several threads run together.

The *leader* pins a job to the pool's board: the address of a step function and of its arguments, which lie on the
leader's stack. Helpers that watch the board take a seat and work on the same tasks. The leader returns only when all
have left, so no thread outlives the arrays that it reads. A caller that finds the board taken works alone.
"""

import functools
import hashlib
import math
import os
from collections.abc import Callable
from typing import Any

from numba import typeof, types
from numba.core import cgutils
from numba.extending import intrinsic

from centroidal.kernels.cpu import instructions as llvm
from centroidal.runtime import pool
from centroidal.runtime.jit import fragment, inline, kernel
from centroidal.runtime.pool import Job, Words

_LEADER, _SEATS, _CODE, _ARGUMENTS, _JOB = range(5)  # the words of the board
_INSIDE = 1 << 32  # _SEATS holds the count of free seats, plus this for each helper at work
_PATIENCE = 10_000  # looks at an empty board before a helper sleeps: some 200 microseconds
_JOB_TYPE = typeof(pool.job(1, 1.0))
_STEP = (types.int64,) * 4  # the arguments' address, the seat, start and stop
_POSIX = os.name == "posix"
_give_way = types.ExternalFunction("sched_yield", types.int32())


def _word(c: Any, b: Any, kind: Any, values: Any) -> Any:
    return b.gep(c.make_array(kind)(c, b, values[0]).data, [values[1]])


@intrinsic
def _peek(_: Any, words: Any, at: Any) -> Any:
    return types.int64(words, types.intp), lambda c, b, _, v: b.load_atomic(_word(c, b, words, v), "acquire", 8)


@intrinsic
def _swap(_: Any, words: Any, at: Any, old: Any, new: Any) -> Any:
    """Atomically replace a word if it is `old`. Returns whether it was."""

    def generate(c: Any, b: Any, _: Any, v: Any) -> Any:
        return b.extract_value(b.cmpxchg(_word(c, b, words, v), v[2], v[3], "seq_cst"), 1)

    return types.boolean(words, types.intp, types.int64, types.int64), generate


@intrinsic
def _pause(_: Any) -> Any:
    return types.void(), lambda c, b, *_: llvm.pause(b)


@intrinsic
def _pin(_: Any, value: Any) -> Any:
    """The address of a copy on the calling function's stack."""
    return types.int64(value), lambda c, b, _, v: b.ptrtoint(cgutils.alloca_once_value(b, v[0]), llvm.I64)


def _reader(kind: Any) -> Any:
    """The inverse of `_pin`, for one type."""

    def read(_: Any, address: Any) -> Any:
        return kind(types.int64), lambda c, b, _, v: b.load(b.inttoptr(v[0], c.get_value_type(kind).as_pointer()))

    return intrinsic(read)


_read_job = _reader(_JOB_TYPE)


@intrinsic
def _call(_: Any, code: Any, arguments: Any, seat: Any, start: Any, stop: Any) -> Any:
    def generate(c: Any, b: Any, _: Any, v: Any) -> Any:
        function = b.inttoptr(v[0], c.call_conv.get_function_type(types.float64, _STEP).as_pointer())
        status, time = c.call_conv.call_function(b, function, types.float64, _STEP, v[1:])
        return b.select(status.is_error, llvm.F64(-math.inf), time)

    return types.float64(types.int64, *_STEP), generate


@inline
def _work(job: Job, code: int, arguments: int, seat: int) -> None:
    """Take tasks until none is free or some thread has spent the budget. Each seat starts at its own share."""
    tasks, spent = len(job.state) - 1, 0.0
    for turn in range(tasks):
        task = (seat * tasks // job.seats + turn) % tasks
        if _peek(job.state, 2 * task + 1) or not _swap(job.state, 2 * task + 1, 0, 1):
            continue
        start, end = task * job.length + job.state[task, 0], min((task + 1) * job.length, job.n)
        while start < end:
            if _peek(job.state, 2 * tasks):
                return
            stop = min(start + job.step, end)
            spent += _call(code, arguments, seat, start, stop) + (stop - start) * job.item_time
            job.state[task, 0], start = stop - task * job.length, stop
            if spent < 0:  # the step has raised: only bounds checks, in tests, can do that
                job.state[tasks, 1] = 1
            if spent >= job.budget:
                _swap(job.state, 2 * tasks, 0, 1)


@inline
def _wait(turns: int) -> None:
    """One turn of a spin. The thread that is waited for may need this very core, as it often does after a wake-up."""
    _pause()
    if _POSIX and turns % 64 == 0:
        _give_way()


@kernel
def _serve(board: Words, patience: int) -> None:
    idle = 0
    while idle < patience:
        seats = _peek(board, _SEATS)
        if seats % _INSIDE and _swap(board, _SEATS, seats, seats - 1 + _INSIDE):
            _work(_read_job(board[_JOB]), board[_CODE], board[_ARGUMENTS], seats % _INSIDE)
            while not _swap(board, _SEATS, seats, seats - _INSIDE):
                seats = _peek(board, _SEATS)
            idle = 0
        idle += 1
        _wait(idle)


@inline
def _lead(board: Words, job: Job, code: int, arguments: int) -> bool:
    """Returns whether the job is done."""
    helped = job.seats > 1 and _swap(board, _LEADER, 0, 1)
    if helped:
        board[_CODE], board[_ARGUMENTS], board[_JOB] = code, arguments, _pin(job)
        _swap(board, _SEATS, 0, job.seats - 1)
    _work(job, code, arguments, 0)
    if helped:
        waited, seats = 0, 1
        while seats:
            seats = _peek(board, _SEATS)
            if seats % _INSIDE:
                _swap(board, _SEATS, seats, seats - seats % _INSIDE)
            waited += 1
            _wait(waited)
        _swap(board, _LEADER, 1, 0)
    done = job.state[-1, 0] == 0
    job.state[-1, 0] = 0
    for task in range(len(job.state) - 1):
        job.state[task, 1] = 0
        job.state[task, 0] *= not done  # a finished job can be run again
    return done


class Shared:
    """Decorates `step(seat, start, stop, *arguments)`, which returns its time beyond the job's estimate."""

    def __init__(self, step: Callable[..., float]) -> None:
        inlined, name = inline(step), f"{step.__module__}.{step.__name__}"

        @functools.cache
        def compile_for(kinds: Any) -> Any:
            read = _reader(kinds)

            def entry(address: int, seat: int, start: int, stop: int) -> float:
                return inlined(seat, start, stop, *read(address))

            # Cached kernels of several processes meet in one symbol table: the name has to identify the code.
            entry.__qualname__ = f"{name}.{hashlib.sha256(str(kinds).encode()).hexdigest()[:16]}"
            return fragment(entry, _STEP, types.float64)

        @intrinsic
        def code_for(_: Any, arguments: Any) -> Any:
            result = compile_for(arguments)

            def generate(c: Any, b: Any, *_: Any) -> Any:
                c.add_linking_libs([result.library])
                return llvm.opaque(b, b.ptrtoint(c.declare_function(b.module, result.fndesc), llvm.I64))

            return types.int64(arguments), generate

        def launch(board: Words, job: Job, arguments: tuple[Any, ...]) -> bool:
            return _lead(board, job, code_for(arguments), _pin(arguments))

        launch.__qualname__ = name
        self._launch = kernel(launch)

    def advance(self, job: Job, *arguments: Any) -> bool:
        """Work until the job's budget is spent. Returns whether it is done."""
        if job.seats > 1:
            pool.POOL.rouse(job.seats - 1, _serve, _PATIENCE)
        done = self._launch(pool.POOL.board, job, arguments)
        if job.state[-1, 1]:
            raise RuntimeError(f"{self._launch.__qualname__} has failed.")
        return done

    def __call__(self, job: Job, *arguments: Any) -> None:
        while not self.advance(job, *arguments):
            pass
