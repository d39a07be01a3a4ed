package minicluster

import "slices"

// A Node is a manager or a server. Each method only causes a fault. The other nodes find out as
// they would in production, and [Cluster.Settle] waits until they have recovered.
//
// To compare two nodes, compare their IDs.
type Node struct {
	_       [0]func() // With == the nodes of a test and of its subtest would differ.
	ID      Party
	cluster *Cluster
}

func (n Node) String() string { return string(n.ID) }

// Kill kills it, as SIGKILL would. Its session expires at once.
func (n Node) Kill() {
	n.cluster.t.Helper()
	n.cluster.do("kill", fields{"node": n.ID})
}

// KillSilently kills it, and leaves its session to time out.
func (n Node) KillSilently() {
	n.cluster.t.Helper()
	n.cluster.do("kill-silently", fields{"node": n.ID})
}

// LosePower kills it, and drops the bytes that it has not synced.
func (n Node) LosePower() {
	n.cluster.t.Helper()
	n.cluster.do("lose-power", fields{"node": n.ID})
}

// Pause stops it, as SIGSTOP would. After the session timeout it is replaced.
func (n Node) Pause() {
	n.cluster.t.Helper()
	n.cluster.do("pause", fields{"node": n.ID})
}

// Resume lets it go on after a pause. It halts if it has lost its lock meanwhile.
func (n Node) Resume() {
	n.cluster.t.Helper()
	n.cluster.do("resume", fields{"node": n.ID})
}

// Restart starts it afresh with empty memory, after killing it if it is alive.
func (n Node) Restart() {
	n.cluster.t.Helper()
	n.cluster.do("restart", fields{"node": n.ID})
}

// SuppressHalt keeps it from halting when it loses its lock.
func (n Node) SuppressHalt() {
	n.cluster.t.Helper()
	n.cluster.do("suppress-halt", fields{"node": n.ID})
}

// AllowHalt lets it halt again.
func (n Node) AllowHalt() {
	n.cluster.t.Helper()
	n.cluster.do("allow-halt", fields{"node": n.ID})
}

// DeleteLock deletes its lock. The others take it for dead, and it halts.
func (n Node) DeleteLock() {
	n.cluster.t.Helper()
	n.cluster.do("delete-lock", fields{"node": n.ID})
}

// ExpireSession expires its session with ZooKeeper. The others take it for dead, and it halts.
func (n Node) ExpireSession() {
	n.cluster.t.Helper()
	n.cluster.do("expire-session", fields{"node": n.ID})
}

// MakeZombie deletes its lock and keeps it from halting, so that it goes on serving stale reads.
func (n Node) MakeZombie() {
	n.cluster.t.Helper()
	n.cluster.do("make-zombie", fields{"node": n.ID})
}

// LosePowerAndTear kills it, and keeps only a part of the bytes that it has not synced.
func (n Node) LosePowerAndTear() {
	n.cluster.t.Helper()
	n.cluster.do("lose-power", fields{"node": n.ID, "tear": true})
}

// WithholdWatchEvents has it learn of changes in ZooKeeper only when it asks, until the trap is
// removed.
func (n Node) WithholdWatchEvents() *Trap {
	n.cluster.t.Helper()
	return n.cluster.arm("withhold-watch-events", fields{"node": n.ID})
}

// ExpireScanners ends the lease of each of its open scanners, and returns how many there were.
func (n Node) ExpireScanners() int {
	n.cluster.t.Helper()
	return ask[struct{ Count int }](n.cluster, "expire-scanners", fields{"node": n.ID}).Count
}

// Status says how it is now.
func (n Node) Status() NodeStatus {
	n.cluster.t.Helper()
	nodes := n.cluster.Status().Nodes
	at := slices.IndexFunc(nodes, func(status NodeStatus) bool { return status.ID == n.ID })
	if at < 0 {
		n.cluster.t.Fatalf("minicluster has no node %s", n.ID)
	}
	return nodes[at]
}
