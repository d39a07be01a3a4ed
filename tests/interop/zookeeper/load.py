"""A pipelined load that costs little to generate: it repeats one frame, and counts reply bytes."""

import select
import time
from contextlib import ExitStack, closing
from typing import NamedTuple

from processes import PATIENCE
from zookeeper.connection import Connection
from zookeeper.jute import int32
from zookeeper.replies import Code
from zookeeper.requests import Request

BATCH = 1000
WINDOW = 4 * BATCH
"""The most requests that one connection has unanswered."""

_CODE = slice(12, 16)


class Run(NamedTuple):
    per_second: float
    generator_cpu: float
    """The share of a core that this process used. Near 1, it was the bottleneck."""


class _Pipeline:
    def __init__(self, connection: Connection, request: Request) -> None:
        assert connection.handshake(30_000)
        self._socket = connection.socket
        self._socket.sendall(request.frame(1))
        reply = connection.receive()
        assert reply
        assert reply[_CODE] == int32(Code.OK)
        self._socket.setblocking(False)
        self._reply_bytes = 4 + len(reply)
        self._batch = memoryview(request.frame(1) * BATCH)
        self._inbox = bytearray(1 << 20)
        self._received = 0
        self._asked = 0
        self.unsent = self._batch[:0]

    def fileno(self) -> int:
        return self._socket.fileno()

    def answered(self) -> int:
        return self._received // self._reply_bytes

    def drained(self) -> bool:
        """An error reply is shorter, so after one this stays false and the run times out."""
        return self._received == self._asked * self._reply_bytes

    def refill(self) -> None:
        if not self.unsent and self._asked + BATCH - self.answered() <= WINDOW:
            self.unsent = self._batch
            self._asked += BATCH

    def send(self) -> None:
        self.unsent = self.unsent[self._socket.send(self.unsent) :]

    def receive(self) -> None:
        count = self._socket.recv_into(self._inbox)
        assert count, "the server closed the connection"
        self._received += count


def drive(port: int, request: Request, connections: int, seconds: float) -> Run:
    """Repeats `request` for `seconds`, then waits for the last reply."""
    with ExitStack() as stack:
        pipelines = [
            _Pipeline(stack.enter_context(closing(Connection(port))), request)
            for _ in range(connections)
        ]
        began, cpu = time.perf_counter(), time.process_time()
        while True:
            if time.perf_counter() < began + seconds:
                for pipeline in pipelines:
                    pipeline.refill()
            elif all(pipeline.drained() for pipeline in pipelines):
                break
            sending = [pipeline for pipeline in pipelines if pipeline.unsent]
            readable, writable, _ = select.select(pipelines, sending, [], PATIENCE)
            assert readable or writable, "replies are missing, or some were errors"
            for pipeline in writable:
                pipeline.send()
            for pipeline in readable:
                pipeline.receive()
        elapsed = time.perf_counter() - began
        answered = sum(pipeline.answered() for pipeline in pipelines)
        return Run(answered / elapsed, (time.process_time() - cpu) / elapsed)
