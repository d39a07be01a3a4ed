package minicluster.testkit;

import java.util.stream.Stream;

/** Arms a trap for calls to the filesystem. */
public final class DiskTrapBuilder extends TrapBuilder<DiskTrapBuilder> {
    DiskTrapBuilder(Control control, FileKind kind) {
        super(control, "disk", Control.kebabCase(kind));
    }

    /** Takes only these calls. */
    public DiskTrapBuilder only(DiskOp... operations) {
        return with("only", Stream.of(operations).map(Control::kebabCase).toArray());
    }

    /** Fails the call with an I/O error. An append writes half its bytes first. */
    public Trap fail() {
        return arm("fail");
    }

    /** Fails the call as a full disk would. */
    public Trap full() {
        return arm("full");
    }

    /** Holds the call until the trap is released. */
    public Trap stall() {
        return arm("stall");
    }

    /** Flips a bit in what is read. If the trap takes only appends, the flipped bit is stored. */
    public Trap corrupt() {
        return arm("corrupt");
    }
}
