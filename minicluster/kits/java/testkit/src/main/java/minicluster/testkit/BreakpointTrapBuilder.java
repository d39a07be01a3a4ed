package minicluster.testkit;

import java.time.Duration;

/** Arms a trap for a node that reaches a {@link Breakpoint}. */
public final class BreakpointTrapBuilder extends TrapBuilder<BreakpointTrapBuilder> {
    BreakpointTrapBuilder(Control control, Breakpoint breakpoint) {
        super(control, "at", breakpoint.toString());
    }

    /** Holds the task that passes, until the trap is released. The rest of its node goes on. */
    public Trap hold() {
        return arm("hold");
    }

    /** Holds the task that passes for this long. */
    public Trap delay(Duration delay) {
        return arm("delay", "delay_ms", delay);
    }

    /** Pauses the whole node, until it is resumed. */
    public Trap pause() {
        return arm("pause");
    }

    /** Kills the node. */
    public Trap kill() {
        return arm("kill");
    }

    /** Fails the step with an error. */
    public Trap fail() {
        return arm("fail");
    }
}
