"""Runs under way. Each keeps its frames, so that a page can step back, and computes no more than is asked for."""

import threading
import time
from dataclasses import replace
from typing import Any

import numpy as np

from centroidal.estimators.stepping.entry import steps
from centroidal.estimators.stepping.frames import Frame, counted
from centroidal.playground.clouds import Cloud
from centroidal.playground.setup import Setup


class Run:
    def __init__(self, setup: Setup, cloud: Cloud) -> None:
        self.setup, self.cloud, self.done = setup, cloud, False
        self.frames: list[Frame] = []
        self._lock, self._failure = threading.Lock(), ""
        n, placed = len(cloud.points), setup.start is not None and setup.method in ("cells", "cvt")
        self.is_idle = n < (1 if placed else setup.k)
        if self.is_idle:
            self._steps = iter([Frame(setup.k, text=f"Paint at least {counted(setup.k, 'point')}, or lower k.")])
        elif cloud.points.shape[1] != 2 and setup.method != "cells":
            raise ValueError("Only the Voronoi cells can be shown for points in space.")
        else:
            self._steps = steps(cloud.points, setup.k, setup.method, **setup.arguments())

    def _keep(self, frame: Frame) -> None:
        """A label takes one byte, and an update shares those of its assignment."""
        labels: Any = None if frame.labels is None else frame.labels.astype(np.uint8)
        shared = frame.phase == "update" and self.frames
        self.frames.append(replace(frame, labels=self.frames[-1].labels if shared else labels))

    def advance(self, step: float, seconds: float = np.inf) -> None:
        """Until that step is known, the run ends, or the time is up."""
        end = time.perf_counter() + seconds
        while not self.done and len(self.frames) <= step and time.perf_counter() < end:
            with self._lock:
                if self._failure:
                    raise ValueError(self._failure)
                try:
                    frame = next(self._steps, None)
                except ValueError as error:
                    self._failure = str(error)
                    raise
                if frame is None:
                    self.done, self._steps = True, iter(())
                else:
                    self._keep(frame)

    def reach(self, step: int) -> int:
        """That step, or the last if there are fewer."""
        self.advance(step)
        return min(step, len(self.frames) - 1)
