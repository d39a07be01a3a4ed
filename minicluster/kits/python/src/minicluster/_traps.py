"""Traps that lack their action. Each of their methods arms one."""

from ._control import Control, Duration, millis
from ._handles import Trap


class _Unarmed:
    def __init__(self, control: Control, fields: dict[str, object]) -> None:
        self._control, self._fields = control, fields

    def _arm(self, action: str, **more: object) -> Trap:
        return Trap(self._control, self._control("arm-trap", action=action, **self._fields, **more))

    def observe(self) -> Trap:
        """Changes nothing, and only counts the pass. Another trap can take the same pass."""
        return self._arm("observe")


class BreakpointTrap(_Unarmed):
    """A trap for a node that reaches a breakpoint. Each method arms it."""

    def hold(self) -> Trap:
        """Holds the task that passes, until the trap is released. The rest of its node goes on."""
        return self._arm("hold")

    def delay(self, duration: Duration) -> Trap:
        """Holds the task that passes for this long."""
        return self._arm("delay", delay_ms=millis(duration))

    def pause(self) -> Trap:
        """Pauses the whole node, until it is resumed."""
        return self._arm("pause")

    def kill(self) -> Trap:
        """Kills the node."""
        return self._arm("kill")

    def fail(self) -> Trap:
        """Fails the step with an error."""
        return self._arm("fail")


class CallTrap(_Unarmed):
    """A trap for a kind of request. Each method arms it."""

    def lose_request(self) -> Trap:
        """Loses the request. Its sender waits until it times out."""
        return self._arm("lose-request")

    def lose_reply(self) -> Trap:
        """Lets the request apply, and loses its reply."""
        return self._arm("lose-reply")

    def hold_request(self) -> Trap:
        """Holds the request until the trap is released."""
        return self._arm("hold-request")

    def hold_reply(self) -> Trap:
        """Lets the request apply, and holds its reply until the trap is released."""
        return self._arm("hold-reply")

    def delay(self, duration: Duration) -> Trap:
        """Holds the request for this long."""
        return self._arm("delay", delay_ms=millis(duration))

    def fail(self) -> Trap:
        """Refuses the request at once. An outside client's connection closes."""
        return self._arm("fail")


class DiskTrap(_Unarmed):
    """A trap for calls to the filesystem. Each method arms it."""

    def fail(self) -> Trap:
        """Fails the call with an I/O error. An append writes half its bytes first."""
        return self._arm("fail")

    def full(self) -> Trap:
        """Fails the call as a full disk would."""
        return self._arm("full")

    def stall(self) -> Trap:
        """Holds the call until the trap is released."""
        return self._arm("stall")

    def corrupt(self) -> Trap:
        """Flips a bit in what is read. If the trap takes only appends, the bit is stored."""
        return self._arm("corrupt")
