package minicluster

import "time"

// A Nemesis is a seeded schedule of faults that is being carried out. At its end the cluster is
// healed as by [Cluster.HealAll], which removes the test's own traps too.
//
//	nemesis := cluster.Nemesis(7, 10*time.Second)
//	for nemesis.IsRunning() {
//		// work
//	}
//	nemesis.Stop()
type Nemesis struct {
	cluster *Cluster
	unread  *Events
	faults  []Event
	done    chan struct{}
	err     error
}

// Nemesis starts to cause the faults that the seed gives over this duration, and returns at once.
func (c *Cluster) Nemesis(seed uint64, duration time.Duration) *Nemesis {
	c.t.Helper()
	n := &Nemesis{cluster: c, unread: c.Events(EventFaultInjected), done: make(chan struct{})}
	go func() {
		defer close(n.done)
		n.err = c.post("nemesis", fields{"seed": seed, "duration_ms": duration.Milliseconds()}, &struct{}{})
	}()
	c.t.Cleanup(n.Stop)
	return n
}

// IsRunning reports whether its time has yet to run out, or the cluster to be healed. Any goroutine
// may call it.
func (n *Nemesis) IsRunning() bool {
	select {
	case <-n.done:
		return false
	default:
		return true
	}
}

// Faults returns the faults that have struck so far.
func (n *Nemesis) Faults() []Event {
	n.cluster.t.Helper()
	n.faults = append(n.faults, n.unread.Drain()...)
	return n.faults
}

// Stop stops it if it is still running, and returns when the cluster is healed.
func (n *Nemesis) Stop() {
	n.cluster.t.Helper()
	// The command that starts it may still be on its way, and would outlast a single healing.
	for n.IsRunning() {
		n.cluster.HealAll()
		select {
		case <-n.done:
		case <-time.After(100 * time.Millisecond):
		}
	}
	if err := n.err; err != nil {
		n.err = nil
		n.cluster.t.Fatalf("minicluster nemesis: %v", err)
	}
}
