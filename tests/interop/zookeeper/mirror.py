"""Does everything twice, to ZooKeeper and to the emulator, and fails when they disagree."""

import socket
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pprint import pformat
from typing import TypeVar

from zookeeper import servers
from zookeeper.connection import Connection, Grant
from zookeeper.replies import Code, Decoder, Event, Part, Reply
from zookeeper.requests import Op, Request

T = TypeVar("T")
Message = Reply | Event


class Difference(AssertionError):
    """The two servers answered differently."""


@dataclass
class Coverage:
    """What both servers were seen to agree on."""

    requests: Counter[int] = field(default_factory=Counter)
    successes: Counter[int] = field(default_factory=Counter)
    codes: Counter[int] = field(default_factory=Counter)
    events: Counter[int] = field(default_factory=Counter)
    handshakes: Counter[str] = field(default_factory=Counter)

    def count_reply(self, op: int, reply: Reply) -> None:
        codes = [reply.code]
        if op in (Op.MULTI, Op.MULTI_READ) and isinstance(reply.result, list):
            parts: list[Part] = reply.result[:-1]
            codes += [part.code for part in parts]
            self.successes.update(part.op for part in parts if part.op == Op.CHECK)
        self.requests[op] += 1
        self.successes[op] += not any(codes)
        self.codes.update(codes)


@dataclass
class Session:
    """One session on each server. Its lists hold ZooKeeper's side first."""

    name: str
    grants: list[Grant]
    connections: list[Connection]
    """Empty while the session is disconnected."""


class Mirror:
    def __init__(self, reference: servers.Server, emulator: servers.Emulator) -> None:
        self.servers = (reference, emulator)
        self.coverage = Coverage()
        self.zxid = 0
        self._names: tuple[dict[int, str], ...] = ({}, {})
        self._open: set[Connection] = set()
        self._history: deque[object] = deque(maxlen=40)
        self._xid = 0

    def agree(self, expected: T, actual: T) -> T:
        if expected != actual:
            history = "\n".join(f"  {step}" for step in self._history)
            raise Difference(
                f"after\n{history}\nZooKeeper: {pformat(expected)}\nemulator:  {pformat(actual)}"
            )
        return expected

    def connect(self, timeout_ms: int, trailer: bytes = b"\0") -> Session:
        name = f"session {len(self._names[0])}"
        self._history.append((name, "connect", timeout_ms, trailer))
        connections = self._dial()
        answers = [each.handshake(timeout_ms, trailer=trailer) for each in connections]
        grants = [grant for grant in answers if grant]
        for names, grant in zip(self._names, grants, strict=True):
            names[grant.session] = name
        self._agree_on_grants(answers)
        self.coverage.handshakes["new"] += 1
        return Session(name, grants, connections)

    def resume(
        self, session: Session, timeout_ms: int, *, right_password: bool = True, seen_zxid: int = 0
    ) -> str:
        """Says whether the session was `resumed`, `refused`, or `ignored` without an answer."""
        self._history.append((session.name, "resume", timeout_ms, right_password, seen_zxid))
        connections = self._dial()
        answers = []
        for connection, grant in zip(connections, session.grants, strict=True):
            password = grant.password if right_password else b"not the password"
            answer = connection.handshake(timeout_ms, grant.session, password, seen_zxid=seen_zxid)
            if answer and answer.timeout_ms:
                assert answer.password == grant.password, "resuming changed the password"
            answers.append(answer)
        self._agree_on_grants(answers)
        outcome = "ignored" if not answers[0] else "resumed" if answers[0].timeout_ms else "refused"
        # Even a wrong password costs the session its old connection.
        if outcome != "ignored" and session.connections:
            self.await_close(session)
        if outcome == "resumed":
            session.connections = connections
        else:
            self.await_close(Session(session.name, session.grants, connections))
        self.coverage.handshakes[outcome] += 1
        return outcome

    def disconnect(self, session: Session) -> None:
        self._history.append((session.name, "disconnect"))
        for connection in session.connections:
            connection.socket.shutdown(socket.SHUT_WR)
        self.await_close(session)

    def await_close(self, session: Session) -> list[Message]:
        """Waits until both servers close the connection, and returns what they sent first."""
        sides = []
        for connection, names in zip(session.connections, self._names, strict=True):
            sides.append([Decoder(f, names).message(None) for f in iter(connection.receive, None)])
            connection.close()
            self._open.remove(connection)
        session.connections = []
        return self.agree(*sides)

    def call(self, session: Session, request: Request) -> Reply:
        reply = self.exchange(session, [request])[-1]
        assert isinstance(reply, Reply)
        return reply

    def events(self, session: Session, *, any_order: bool = False) -> list[Event]:
        """The events that are due, which a server must send before it answers a ping."""
        messages = self.exchange(session, [Request(Op.PING)], any_order=any_order)
        return [message for message in messages if isinstance(message, Event)]

    def await_event(self, session: Session) -> Event:
        """Waits for an event that each server sends in its own time."""
        sides = [
            Decoder(connection.receive() or b"", names).message(None)
            for connection, names in zip(session.connections, self._names, strict=True)
        ]
        event = self.agree(*sides)
        assert isinstance(event, Event)
        return event

    def exchange(
        self, session: Session, requests: Sequence[Request], *, any_order: bool = False
    ) -> list[Message]:
        """Pipelines the requests, and returns their replies with the events among them.

        `any_order` is for events from the deletions of one closing session.
        """
        self._history.extend((session.name, r) for r in requests if r.op != Op.PING)
        frames = b"".join(r.frame(xid) for xid, r in enumerate(requests, self._xid + 1))
        self._xid += len(requests)
        for connection in session.connections:
            connection.socket.sendall(frames)
        sides = [
            _collect(connection, requests, names, any_order)
            for connection, names in zip(session.connections, self._names, strict=True)
        ]
        messages = self.agree(*sides)
        replies = [message for message in messages if isinstance(message, Reply)]
        self.coverage.events.update(m.change for m in messages if isinstance(m, Event))
        for request, reply in zip(requests, replies, strict=True):
            self.coverage.count_reply(request.op, reply)
            self.zxid = max(self.zxid, reply.zxid)
        if requests[-1].op == Op.CLOSE or replies[-1].code in (
            Code.AUTH_FAILED,
            Code.UNIMPLEMENTED,
        ):
            self.await_close(session)
        return messages

    def close(self) -> None:
        for connection in self._open:
            connection.close()

    def _dial(self) -> list[Connection]:
        connections = [Connection(server.port) for server in self.servers]
        self._open.update(connections)
        return connections

    def _agree_on_grants(self, grants: Sequence[Grant | None]) -> None:
        def blanked(grant: Grant, names: dict[int, str]) -> object:
            password = grant.password or b""
            session = names.get(grant.session, grant.session)
            return (
                grant.protocol,
                grant.timeout_ms,
                session,
                len(password),
                any(password),
                grant.trailer,
            )

        self.agree(*(g and blanked(g, names) for g, names in zip(grants, self._names, strict=True)))


def _collect(
    connection: Connection, requests: Sequence[Request], names: dict[int, str], any_order: bool
) -> list[Message]:
    messages: list[Message] = []
    for request in requests:
        events: list[Event] = []
        while True:
            if (frame := connection.receive()) is None:
                return [*messages, *events]
            message = Decoder(frame, names).message(request.op)
            if isinstance(message, Reply):
                break
            events.append(message)
        messages += [*(sorted(events) if any_order else events), message]
    return messages


@contextmanager
def fresh_mirror(
    *, tick_ms: int = servers.NEVER_MS, sweep_ms: int = servers.NEVER_MS
) -> Iterator[Mirror]:
    """Two new servers. By default nothing expires, so only requests change their state."""
    with (
        servers.reference(tick_ms=tick_ms, sweep_ms=sweep_ms) as reference,
        servers.emulator(tick_ms=tick_ms, sweep_ms=sweep_ms) as emulator,
    ):
        mirror = Mirror(reference, emulator)
        try:
            yield mirror
        finally:
            mirror.close()
