"""Following the cluster's log of events, and the nemesis, which reports there."""

from collections.abc import Iterable
from concurrent.futures import Future, wait
from threading import Thread

from ._control import WAIT, Control, Duration, MiniclusterError, millis
from ._records import Event, decode


def end_of_log(control: Control) -> int:
    return int(control("events")["next"])


class Events:
    """A cursor in the cluster's log of events."""

    def __init__(
        self,
        control: Control,
        cursor: int,
        kinds: Iterable[str] = (),
        node: str | None = None,
        table: str | bytes | None = None,
    ) -> None:
        self._control, self._cursor = control, cursor
        self._query = {"kinds": list(kinds), "node": node, "table": table}

    def next(self, *, timeout: Duration = WAIT) -> Event:
        """Waits for the next event, and raises an error of the kind `TimedOut` if none comes."""
        if event := self.poll(timeout=timeout):
            return event
        message = f"waited {millis(timeout)} ms for an event that matches {self._query}"
        raise MiniclusterError(message, "TimedOut")

    def poll(self, *, timeout: Duration = 0) -> Event | None:
        """The next event, if there is one within the timeout."""
        if not (events := self._read(timeout)):
            return None
        self._cursor = events[0].index + 1
        return events[0]

    def drain(self) -> list[Event]:
        """The events up to now, without waiting."""
        events, end = [], end_of_log(self._control)
        while self._cursor < end:
            events += self._read(0)
        return events

    def _read(self, timeout: Duration) -> list[Event]:
        query = {"from": self._cursor, "wait_ms": millis(timeout), **self._query}
        page = self._control("events", **query)
        if page["missed"]:
            message = f"{page['missed']} events have left the log unread; raise event_capacity"
            raise MiniclusterError(message, "InvalidState")
        self._cursor = page["next"]
        return decode(list[Event], page["events"])


class Nemesis:
    """A seeded schedule of faults that is being carried out.

    At its end the cluster is healed as by `Cluster.heal_all`, which removes the test's own traps
    too. As a context manager it is stopped at the end of its block::

        with cluster.nemesis(seed=7, duration=10) as nemesis:
            while nemesis.is_running:
                ...
    """

    def __init__(self, control: Control, seed: int, duration: Duration) -> None:
        self._control = control
        self._unread = Events(control, end_of_log(control), ["FaultInjected"])
        self._faults: list[Event] = []
        self._outcome: Future[object] = Future()
        Thread(target=self._run, args=(seed, millis(duration)), daemon=True).start()

    def _run(self, seed: int, duration_ms: int) -> None:
        try:
            self._outcome.set_result(self._control("nemesis", seed=seed, duration_ms=duration_ms))
        except Exception as error:
            self._outcome.set_exception(error)

    def __enter__(self) -> "Nemesis":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def is_running(self) -> bool:
        """Whether its time has yet to run out, or the cluster to be healed."""
        return not self._outcome.done()

    def faults(self) -> list[Event]:
        """The faults that have struck so far."""
        self._faults += self._unread.drain()
        return list(self._faults)

    def stop(self) -> None:
        """Stops it if it is still running, and returns when the cluster is healed."""
        # The command that starts it may still be on its way, and would outlast a single healing.
        while self.is_running:
            self._control("heal-all")
            wait([self._outcome], timeout=0.1)
        self._outcome.result()
