"""A seeded walk of several sessions through a mirror: requests, reconnections and closes."""

from random import Random

from zookeeper import requests
from zookeeper.arguments import Arguments
from zookeeper.mirror import Mirror, Session
from zookeeper.replies import Code, Reply
from zookeeper.requests import Op, Request
from zookeeper.servers import NEVER_MS

SESSIONS = 4
STEPS_PER_SUBTREE = 120
CREATES = (Op.CREATE, Op.CREATE2, Op.CREATE_CONTAINER, Op.CREATE_TTL)


class Workload:
    def __init__(self, mirror: Mirror, seed: int) -> None:
        self._mirror = mirror
        self._random = Random(seed)
        self._arguments = Arguments(self._random)
        self._sessions = [self._connect() for _ in range(SESSIONS)]

    def run(self, steps: int) -> None:
        for step in range(steps):
            session = self._random.choice(self._sessions)
            if not session.connections:
                self._resume(session)
            if step % STEPS_PER_SUBTREE == 0:
                home = f"/home{step}"
                assert self._mirror.call(session, requests.create(home)).code == Code.OK
                self._arguments.move_to(home)
            self._step(session)

    def _step(self, session: Session) -> None:
        mirror, arguments = self._mirror, self._arguments
        match self._random.randrange(200):
            case 0 | 1:
                self._close(session)
            case 2:
                mirror.disconnect(session)
            case 3:
                self._resume(session)
            case 4:
                assert mirror.resume(session, self._timeout(), right_password=False) == "refused"
            case 5:
                assert mirror.resume(session, self._timeout(), seen_zxid=2**40) == "ignored"
            case 6:
                assert mirror.call(session, arguments.unimplemented()).code == Code.UNIMPLEMENTED
            case draw if draw < 17:
                mirror.call(session, arguments.auth())
            case draw:
                count = self._random.randint(2, 6) if draw < 35 else 1
                batch = [arguments.request()]
                # Until ZooKeeper has applied a setACL, it checks later writes against the old ACL.
                while len(batch) < count and batch[-1].op != Op.SET_ACL:
                    batch.append(arguments.request())
                self._send(session, batch)

    def _send(self, session: Session, batch: list[Request]) -> None:
        zxid = self._mirror.zxid
        replies = [m for m in self._mirror.exchange(session, batch) if isinstance(m, Reply)]
        for request, reply in zip(batch, replies, strict=True):
            if request.op in CREATES and reply.code == Code.OK:
                path = reply.result[0] if isinstance(reply.result, tuple) else reply.result
                self._arguments.note_created(str(path))
        if self._mirror.zxid > zxid:
            self._compare_events()

    def _close(self, session: Session) -> None:
        self._mirror.exchange(session, [Request(Op.CLOSE)], any_order=True)
        self._compare_events(any_order=True)
        if self._random.random() < 0.3:
            assert self._mirror.resume(session, self._timeout()) == "refused"
        self._sessions[self._sessions.index(session)] = self._connect()

    def _compare_events(self, *, any_order: bool = False) -> None:
        for session in self._sessions:
            if session.connections:
                self._mirror.events(session, any_order=any_order)

    def _connect(self) -> Session:
        return self._mirror.connect(self._timeout(), self._random.choice([b"\0", b"\1", b""]))

    def _resume(self, session: Session) -> None:
        zxid = self._mirror.zxid
        assert self._mirror.resume(session, self._timeout(), seen_zxid=zxid) == "resumed"
        self._mirror.call(session, self._arguments.set_watches(zxid))

    def _timeout(self) -> int:
        """Below, within or above the range of 2 to 20 ticks."""
        return self._random.choice([-1, 0, 1, 2 * NEVER_MS + 1, 7 * NEVER_MS, 21 * NEVER_MS])
