"""Commands, sent as JSON to `/v1` on the monitor's port."""

import json
from base64 import b64encode
from contextlib import closing
from datetime import timedelta
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import Any, TypeAlias

Duration: TypeAlias = float | timedelta
"""A number is seconds."""

WAIT = 30
"""How many seconds a wait for a trap or an event lasts by default."""

Row: TypeAlias = str | bytes
"""A row's key. Text stands for its UTF-8."""


class MiniclusterError(Exception):
    """The cluster could not be started, or has refused a command."""

    def __init__(self, message: str, kind: str = "Unavailable") -> None:
        super().__init__(message)
        self.kind = kind
        """Why, such as `InvalidInput`, `InvalidState`, `TableNotFound` or `TimedOut`."""


def millis(duration: Duration) -> int:
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not isinstance(seconds, int | float):
        raise TypeError(f"a duration is a number of seconds or a timedelta, and not {duration!r}")
    return round(1000 * seconds)


def encode_row(row: Row) -> object:
    return row if isinstance(row, str) else {"base64": b64encode(row).decode()}


class Control:
    """Each command has a connection of its own, so any thread may send one."""

    def __init__(self, address: str) -> None:
        self._address = address
        self.is_closed = False

    def ensure_open(self, command: str) -> None:
        if self.is_closed:
            raise MiniclusterError(f"{command}: the cluster has been closed", "Stopped")

    def __call__(self, command: str, /, **fields: object) -> Any:
        """Returns the reply. A field that is `None` is left out."""
        self.ensure_open(command)
        given = {name: value for name, value in fields.items() if value is not None}
        # happybase has the names of tables as bytes.
        request = json.dumps(
            {k: v.decode() if isinstance(v, bytes) else v for k, v in given.items()}
        )
        try:
            with closing(HTTPConnection(self._address)) as connection:
                connection.request("POST", f"/v1/{command}", request)
                response = connection.getresponse()
                body = response.read()
        except (OSError, HTTPException) as error:
            raise MiniclusterError(f"{command}: the cluster does not answer: {error}") from error
        if response.status == HTTPStatus.FORBIDDEN:
            raise MiniclusterError(f"{command}: {body.decode()}")
        reply = json.loads(body)
        if response.status != HTTPStatus.OK:
            raise MiniclusterError(f"{command}: {reply['message']}", reply["kind"])
        return reply
