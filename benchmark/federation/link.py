"""One end of a pipe between two of a run's processes."""

import copyreg
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BytesIO
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np
import torch
from torch import Tensor

Shared = Sequence[object]
"""Objects that every process has, and that messages only name: the model and the data."""


class Link:
    """Threads read and write the pipe, so that neither side ever waits on the other's work."""

    def __init__(
        self, connection: Connection, shared: Shared, on_close: Callable[[], object] = lambda: None
    ) -> None:
        self._connection, self._on_close = connection, on_close
        self._shared = shared
        self._numbers = {id(member): number for number, member in enumerate(shared)}
        self._inbox, self._outbox = SimpleQueue[bytes](), SimpleQueue[bytes]()
        self._threads = [Thread(target=own, daemon=True) for own in (self._read, self._write)]
        for thread in self._threads:
            thread.start()

    def send(self, message: object) -> None:
        pickler = pickle.Pickler(content := BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.persistent_id = lambda member: self._numbers.get(id(member))  # type: ignore[method-assign]
        pickler.dispatch_table = {**copyreg.dispatch_table, Tensor: _as_bytes}
        pickler.dump(message)
        self._outbox.put(content.getvalue())

    def has_news(self) -> bool:
        return not self._inbox.empty()

    def receive(self) -> Any:
        """Raises EOFError once the other process has gone."""
        if not (content := self._inbox.get()):
            self._inbox.put(content)
        unpickler = pickle.Unpickler(BytesIO(content))
        unpickler.persistent_load = self._shared.__getitem__  # type: ignore[method-assign]
        return unpickler.load()

    def close(self) -> None:
        """After the other process has ended."""
        self._outbox.put(b"")
        for thread in self._threads:
            thread.join()
        self._connection.close()

    def _read(self) -> None:
        with suppress(OSError, EOFError):
            while True:
                self._inbox.put(self._connection.recv_bytes())
        self._inbox.put(b"")
        self._on_close()

    def _write(self) -> None:
        with suppress(OSError):
            while content := self._outbox.get():
                self._connection.send_bytes(content)


def _as_bytes(tensor: Tensor) -> Any:
    """PyTorch would write an archive for each tensor. The strides are kept, since the order of a
    sum follows them."""
    if tensor.requires_grad or tensor.is_sparse or not (tensor.is_cpu and tensor.numel()):
        return tensor.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
    shape, strides = tuple(tensor.shape), tensor.stride()
    span = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    memory = tensor.as_strided((span,), (1,)).view(torch.uint8).numpy()
    return _from_bytes, (memory, tensor.dtype, shape, strides)


def _from_bytes(
    memory: np.ndarray, dtype: torch.dtype, shape: tuple[int, ...], strides: tuple[int, ...]
) -> Tensor:
    aligned = torch.from_numpy(memory).clone()
    return aligned.view(dtype).as_strided(shape, strides)
