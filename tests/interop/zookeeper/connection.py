"""One socket to a server, in frames. It never pings, retries or reconnects by itself."""

import socket
from typing import NamedTuple

from processes import HOST, PATIENCE
from zookeeper.jute import Reader, buffer, int32, int64


class Grant(NamedTuple):
    """The answer to a handshake. A timeout of 0 is a refusal."""

    protocol: int
    timeout_ms: int
    session: int
    password: bytes | None
    trailer: bytes


def four_letters(port: int, word: str) -> str:
    with socket.create_connection((HOST, port), PATIENCE) as link, link.makefile("rb") as answer:
        link.sendall(word.encode())
        return answer.read().decode()


class Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection((HOST, port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._input = self.socket.makefile("rb")

    def handshake(
        self,
        timeout_ms: int,
        session: int = 0,
        password: bytes | None = bytes(16),
        *,
        seen_zxid: int = 0,
        trailer: bytes = b"\0",
    ) -> Grant | None:
        """`trailer` is the read-only flag, which old clients leave out."""
        hello = int32(0) + int64(seen_zxid) + int32(timeout_ms) + int64(session) + buffer(password)
        self.socket.sendall(buffer(hello + trailer))
        if (frame := self.receive()) is None:
            return None
        reader = Reader(frame)
        return Grant(reader.int32(), reader.int32(), reader.int64(), reader.buffer(), reader.rest())

    def receive(self) -> bytes | None:
        """The next frame, or `None` once the server has closed the connection."""
        try:
            length = self._input.read(4)
            return self._input.read(Reader(length).int32()) if length else None
        except ConnectionResetError:
            return None

    def close(self) -> None:
        self._input.close()
        self.socket.close()
