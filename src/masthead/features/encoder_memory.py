"""The vectors of texts that were encoded lately."""

import threading
from collections import OrderedDict


class Memory:
    """Vectors by a hash of their encoder and text. Past `most_bytes`, those unused for longest go."""

    def __init__(self, most_bytes: int) -> None:
        self._vectors: OrderedDict[bytes, bytes] = OrderedDict()
        self._bytes, self._most_bytes = 0, most_bytes
        self._lock = threading.Lock()

    def recall(self, keys: list[bytes]) -> dict[bytes, bytes]:
        with self._lock:
            found = {key: self._vectors[key] for key in keys if key in self._vectors}
            for key in found:
                self._vectors.move_to_end(key)
        return found

    def keep(self, vectors: dict[bytes, bytes]) -> None:
        with self._lock:
            self._bytes += sum(len(vectors[key]) for key in vectors if key not in self._vectors)
            self._vectors.update(vectors)
            while self._bytes > self._most_bytes:
                self._bytes -= len(self._vectors.popitem(last=False)[1])

    def clear(self) -> None:
        with self._lock:
            self._vectors.clear()
            self._bytes = 0
