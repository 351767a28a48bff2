"""A cache for what blocks may keep between passes. Losing any of it changes no result."""

import threading
from typing import Any


class Shelf:
    """Passes scan the blocks in a cycle, so the first to come stay: evicting them would leave nothing to find."""

    def __init__(self, budget: float) -> None:
        self.budget, self._lock = budget, threading.Lock()
        self._owner, self._used = "", 0.0
        self._items: dict[int, tuple[Any, float]] = {}

    def take(self, owner: str, key: int) -> Any:
        """The item, or None. Its place stays reserved. A new owner clears the shelf."""
        with self._lock:
            if owner != self._owner:
                self._owner, self._used, self._items = owner, 0.0, {}
            item, size = self._items.get(key, (None, 0.0))
            if key in self._items:
                self._items[key] = None, size
            return item

    def reserve(self, owner: str, key: int, size: float) -> bool:
        with self._lock:
            if owner == self._owner and key not in self._items and self._used + size <= self.budget:
                self._items[key], self._used = (None, size), self._used + size
            return owner == self._owner and key in self._items

    def put(self, owner: str, key: int, item: Any) -> None:
        """Into a reserved place."""
        with self._lock:
            if owner == self._owner and key in self._items:
                self._items[key] = item, self._items[key][1]
