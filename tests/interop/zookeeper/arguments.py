"""Random requests. Each argument goes bad by its own draw, so errors compete for precedence."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from hashlib import sha1
from random import Random
from typing import TypeVar

from zookeeper import requests
from zookeeper.requests import OPEN, Acl, Mode, Op, Request

T = TypeVar("T")

LOGINS = (b"ann:secret", b"bob:secret", b"bob:other")
MAX_TTL_MS = 2**40 - 1


def _digest(login: bytes) -> str:
    return (login.split(b":")[0] + b":" + b64encode(sha1(login).digest())).decode()


GOOD_IDS = (
    *[("world", "anyone")] * 3,
    ("auth", ""),
    ("auth", "ignored"),
    *(("digest", _digest(login)) for login in LOGINS),
    *(("ip", ip) for ip in ("127.0.0.1", "127.0.0.0/8", "127.0.0.2", "127.0.0.2/30", "0.0.0.0/0")),
)
ODD_IDS = (
    ("world", "someone"),
    ("unknown", "ann"),
    ("", ""),
    *(("digest", name) for name in ("ann", "ann:", ":x", "a:b:c", "")),
    *(("ip", ip) for ip in ("127.0.0", "127.0.0.256", "127.0.0.1/33", "127.0.0.1/x", "text", "")),
)
SYSTEM_PATHS = ("/", "/zookeeper", "/zookeeper/config", "/zookeeper/quota")
ODD_PATHS = ("", "relative", "relative/a", "//", "//a", "/.", "/zookeeper/")
ODD_ENDINGS = (
    *("/", "//a", "/.", "/..", "/./a", "/...", "/.a", "/a b", "/é"),
    *("/\0", "\0/a", "/\x01", "/\x7f", "/\x9f", "/\ue000", "/\ufff0"),
)


class Arguments:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._home = ""
        self._created: list[str] = []

    def move_to(self, home: str) -> None:
        """Aims at a new subtree, because random ACLs end up locking everyone out of the old."""
        self._home = home
        self._created = [home]

    def note_created(self, path: str) -> None:
        if path.startswith(self._home + "/"):
            self._created.append(path)

    def request(self) -> Request:
        """A request that leaves the connection open and can be pipelined."""
        pick = self._random.choice
        return self._weighted(
            (18, self._create),
            (9, self._delete),
            (9, self._set_data),
            (4, self._set_acl),
            (10, self._multi),
            (3, self._multi_read),
            (6, lambda: self._read(Op.EXISTS)),
            (6, lambda: self._read(Op.GET_DATA)),
            (4, lambda: self._read(Op.GET_CHILDREN)),
            (4, lambda: self._read(Op.GET_CHILDREN2)),
            (4, lambda: requests.on_path(Op.GET_ACL, self._path())),
            (2, lambda: requests.on_path(Op.GET_ALL_CHILDREN_NUMBER, self._path())),
            (2, lambda: requests.on_path(Op.GET_EPHEMERALS, pick([self._path(), "/", " ", "/h"]))),
            (1, lambda: requests.on_path(Op.SYNC, self._path())),
            (1, lambda: Request(Op.WHO_AM_I)),
            (5, lambda: requests.on_path(Op.ADD_WATCH, self._path(), pick([0, 1]))),
            (4, self._check_watches),
            (4, lambda: requests.on_path(Op.REMOVE_WATCHES, self._path(), pick([1, 2, 3]))),
        )

    def auth(self) -> Request:
        if self._chance(0.8):
            return requests.auth("digest", self._random.choice(LOGINS))
        scheme = self._random.choice(["digest", "ip", "world", "unknown"])
        return requests.auth(scheme, self._random.choice([b"no colon", b"a:b:c", b"", None]))

    def set_watches(self, zxid: int) -> Request:
        op, kinds = self._random.choice([(Op.SET_WATCHES, 3), (Op.SET_WATCHES2, 5)])
        paths = [[self._path() for _ in range(self._random.randrange(4))] for _ in range(kinds)]
        return requests.set_watches(op, max(0, zxid - self._random.choice([0, 1, 5, 40])), paths)

    def unimplemented(self) -> Request:
        if self._chance(0.4):
            return self._check()
        return Request(self._random.choice([0, 10, 23, 99, 108, -1, 2**31 - 1]))

    def _create(self, *, in_multi: bool = False) -> Request:
        op = self._random.choice([Op.CREATE, Op.CREATE2] * 2 + [Op.CREATE_CONTAINER, Op.CREATE_TTL])
        modes = {
            Op.CREATE_CONTAINER: [Mode.CONTAINER],
            Op.CREATE_TTL: [Mode.TTL, Mode.TTL_SEQUENTIAL],
        }
        mode = self._random.choice(modes.get(op, [Mode.PERSISTENT] * 3 + list(Mode)[:4]))
        # Inside a multi, ZooKeeper takes an unknown flag or a null ACL for a malformed body.
        acl = (self._acl() or []) if in_multi else self._acl()
        flags = self._random.choice([-1, 7, 99]) if not in_multi and self._chance(0.05) else mode
        ttl_ms = self._random.choice([1, 60_000, MAX_TTL_MS] * 3 + [0, -1, MAX_TTL_MS + 1])
        path = self._path() if self._chance(0.4) else self._child()
        # Only here, because ZooKeeper echoes a character beyond U+FFFF as invalid UTF-8.
        path += "\U0001f600" if self._chance(0.01) else ""
        return requests.create(path, self._data(), acl, flags, op, ttl_ms)

    def _delete(self) -> Request:
        return requests.on_path(Op.DELETE, self._path(), self._version())

    def _check(self) -> Request:
        return requests.on_path(Op.CHECK, self._path(), self._version())

    def _set_data(self) -> Request:
        return requests.set_data(self._path(), self._data(), self._version())

    def _set_acl(self) -> Request:
        # The root has to stay open for the next subtree. A scripted test covers its ACL.
        while (path := self._path()) == "/":
            pass
        return requests.set_acl(path, self._acl(), self._version())

    def _check_watches(self) -> Request:
        # ZooKeeper looks through a path's parents, and throws if they do not end at the root.
        while (path := self._path()).startswith("relative"):
            pass
        return requests.on_path(Op.CHECK_WATCHES, path, self._random.choice([1, 2, 3]))

    def _read(self, op: Op) -> Request:
        return requests.read(op, self._path(), watch=self._chance(0.6))

    def _multi(self) -> Request:
        kinds = [lambda: self._create(in_multi=True)] * 2 + [
            self._delete,
            self._set_data,
            self._check,
        ]
        count = self._random.choice([0, 1, 2, 2, 2, 3, 3, 5])
        return requests.multi(Op.MULTI, [self._random.choice(kinds)() for _ in range(count)])

    def _multi_read(self) -> Request:
        ops = self._random.choices([Op.GET_DATA, Op.GET_CHILDREN], k=self._random.randrange(5))
        return requests.multi(Op.MULTI_READ, [self._read(op) for op in ops])

    def _path(self) -> str:
        pick = self._random.choice
        return self._weighted(
            (70, lambda: pick(self._created[:1] + self._created[-6:])),
            (18, self._child),
            (5, lambda: pick(SYSTEM_PATHS)),
            (5, lambda: pick(self._created) + pick(ODD_ENDINGS)),
            (2, lambda: pick(ODD_PATHS)),
        )

    def _child(self) -> str:
        parent = self._home if self._chance(0.5) else self._random.choice(self._created)
        return f"{parent}/{self._random.choice('abc')}"

    def _data(self) -> bytes | None:
        return self._random.choice([None, b"", self._random.randbytes(self._random.randint(1, 9))])

    def _version(self) -> int:
        return self._random.choice([-1] * 8 + [0, 0, 0, 1, 2, -2])

    def _acl(self) -> Sequence[Acl] | None:
        if self._chance(0.6):
            return OPEN
        if self._chance(0.1):
            return self._random.choice([None, [], [Acl(31, "auth", None)]])
        entries = [
            Acl(
                self._random.choice([31, self._random.randrange(32)]),
                *self._random.choice(ODD_IDS if self._chance(0.1) else GOOD_IDS),
            )
            for _ in range(self._random.randint(1, 3))
        ]
        return entries + entries[:1] if self._chance(0.1) else entries

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _weighted(self, *choices: tuple[int, Callable[[], T]]) -> T:
        weights = [weight for weight, _ in choices]
        return self._random.choices(choices, weights)[0][1]()
