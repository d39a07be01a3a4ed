package minicluster.testkit;

/**
 * A manager or a server. Each method only causes a fault. The other nodes find out as they would in
 * production, and {@link MiniCluster#settle} waits until they have recovered.
 */
public final class Node extends Party {
    private final Control control;

    Node(Control control, String id) {
        super(id);
        this.control = control;
    }

    /** Whether it is a manager, which HBase calls a master. */
    public boolean isManager() {
        return id().startsWith("manager-");
    }

    /** Whether it is a tablet server, which HBase calls a region server. */
    public boolean isTabletServer() {
        return id().startsWith("tserver-");
    }

    /** How it is now. */
    public NodeStatus status() {
        return Status.of(control).nodes().stream()
                .filter(status -> status.node().equals(this))
                .findAny()
                .orElseThrow(
                        () -> new MiniClusterException("InvalidInput", "there is no node " + this));
    }

    /** Kills it, as SIGKILL would. Its session expires at once. */
    public void kill() {
        control.send("kill", "node", this);
    }

    /** Kills it, and leaves its session to time out. */
    public void killSilently() {
        control.send("kill-silently", "node", this);
    }

    /** Stops it, as SIGSTOP would. After the session timeout it is replaced. */
    public void pause() {
        control.send("pause", "node", this);
    }

    /** Lets it go on after a pause. It halts if it has lost its lock meanwhile. */
    public void resume() {
        control.send("resume", "node", this);
    }

    /** Starts it afresh with empty memory, after killing it if it is alive. */
    public void restart() {
        control.send("restart", "node", this);
    }

    /** Keeps it from halting when it loses its lock. */
    public void suppressHalt() {
        control.send("suppress-halt", "node", this);
    }

    /** Lets it halt again. */
    public void allowHalt() {
        control.send("allow-halt", "node", this);
    }

    /** Deletes its lock. The others take it for dead, and it halts. */
    public void deleteLock() {
        control.send("delete-lock", "node", this);
    }

    /** Expires its session with ZooKeeper. The others take it for dead, and it halts. */
    public void expireSession() {
        control.send("expire-session", "node", this);
    }

    /** Deletes its lock and keeps it from halting, so that it goes on serving stale reads. */
    public void makeZombie() {
        control.send("make-zombie", "node", this);
    }

    /** Kills it, and drops the bytes that it has not synced. */
    public void losePower() {
        control.send("lose-power", "node", this);
    }

    /** Kills it, and keeps only a part of the bytes that it has not synced. */
    public void losePowerAndTear() {
        control.send("lose-power", "node", this, "tear", true);
    }

    /** Until the trap is closed, it learns of changes in ZooKeeper only when it asks. */
    public Trap withholdWatchEvents() {
        return new Trap(control, control.send("withhold-watch-events", "node", this));
    }

    /** Ends the lease of each of its open scanners, and returns how many there were. */
    public int expireScanners() {
        return control.send("expire-scanners", "node", this).get("count").getAsInt();
    }
}
