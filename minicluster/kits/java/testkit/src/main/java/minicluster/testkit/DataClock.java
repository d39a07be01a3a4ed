package minicluster.testkit;

import java.time.Duration;
import java.time.Instant;

/**
 * The clock that servers take timestamps from, and that times to live end by. It never goes back.
 * Sessions, leases and timeouts do not use it. Each method returns the time that it then shows.
 */
public final class DataClock {
    private final Control control;

    DataClock(Control control) {
        this.control = control;
    }

    /**
     * Stops it. All of HBase's writes then get one timestamp, so a put after a delete stays hidden,
     * as it does in HBase within one millisecond.
     */
    public Instant freeze() {
        return send("freeze-clock");
    }

    /** Lets it run on from where it stands. */
    public Instant run() {
        return send("run-clock");
    }

    /** Moves it forwards, whether it is frozen or running. */
    public Instant advance(Duration by) {
        return send("advance-clock", "by_ms", by);
    }

    private Instant send(String command, Object... fields) {
        return control.read(control.send(command, fields).get("now_ms"), Instant.class);
    }
}
