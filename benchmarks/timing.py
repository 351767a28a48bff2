"""Races between libraries: alternating runs in one process, and medians."""

import contextlib
import os
import statistics
import time
from dataclasses import dataclass

OURS = "centroidal"
_PAUSE = 0.1  # lets the spinning threads of the previous library fall asleep


@contextlib.contextmanager
def silence():
    """Some peers print from C++."""
    saved = [os.dup(stream) for stream in (1, 2)]
    with open(os.devnull, "w") as sink:
        for stream in (1, 2):
            os.dup2(sink.fileno(), stream)
    try:
        yield
    finally:
        for stream, copy in enumerate(saved, 1):
            os.dup2(copy, stream)
            os.close(copy)


@dataclass(frozen=True)
class Race:
    times: dict  # median seconds
    results: dict

    @property
    def peer(self):
        return min((name for name in self.times if name != OURS), key=self.times.get)

    @property
    def ratio(self):
        return self.times[self.peer] / self.times[OURS]

    def cells(self):
        """Our time, the fastest peer with its time, and the ratio."""
        return [seconds(self.times[OURS]), f"{self.peer} {seconds(self.times[self.peer])}", f"**{self.ratio:.1f}x**"]


def race(calls, rounds=3, repeat=1, pause=_PAUSE, warm=True):
    """Time each call. A peer runs only once if it takes over 5 s, or over 0.1 s and twice as long as another."""
    samples, results = {name: [] for name in calls}, {}
    with silence():
        if warm:
            calls[OURS]()  # compilation has a table of its own
        for _ in range(rounds):
            lead = min((min(times) for name, times in samples.items() if times and name != OURS), default=None)
            for name, call in calls.items():
                if name == OURS or lead is None or min(samples[name]) * repeat < min(max(2 * lead * repeat, 0.1), 5):
                    time.sleep(pause)
                    start = time.perf_counter()
                    for _ in range(repeat):
                        results[name] = call()
                    samples[name].append((time.perf_counter() - start) / repeat)
    return Race({name: statistics.median(times) for name, times in samples.items()}, results)


def seconds(value):
    unit, scale = ("s", 1) if value >= 0.9995 else ("ms", 1e3) if value >= 0.9995e-3 else ("µs", 1e6)
    return f"{value * scale:.3g} {unit}"


def summary(ratios):
    return f"geometric mean **{statistics.geometric_mean(ratios):.1f}x**, lowest **{min(ratios):.1f}x**"
