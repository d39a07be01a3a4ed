package minicluster

import (
	"errors"
	"time"
)

// A Trap is a fault that waits for a pass: a node that reaches a breakpoint, a request, or a call
// to the filesystem. Each pass that it takes is a hit.
type Trap struct {
	cluster *Cluster
	armed   trapStatus
}

type trapStatus struct {
	Trap        uint64
	Description string
	Hits        int
	IsUsedUp    bool `json:"is_used_up"`
}

func (c *Cluster) arm(command string, request fields) *Trap {
	c.t.Helper()
	return &Trap{c, ask[trapStatus](c, command, request)}
}

// Traps returns the traps that have been armed and not removed.
func (c *Cluster) Traps() (traps []*Trap) {
	c.t.Helper()
	for _, status := range ask[struct{ Traps []trapStatus }](c, "list-traps", nil).Traps {
		traps = append(traps, &Trap{c, status})
	}
	return traps
}

func (t *Trap) String() string { return t.armed.Description }

// Reached waits for the first hit, and returns its node. For a request, that is the caller.
func (t *Trap) Reached() Node {
	t.cluster.t.Helper()
	return t.cluster.find("await-trap", fields{"trap": t.armed.Trap})
}

// AwaitHits waits until it has this many hits, for at most the timeout.
func (t *Trap) AwaitHits(hits int, timeout time.Duration) {
	t.cluster.t.Helper()
	request := fields{"trap": t.armed.Trap, "hits": hits, "timeout_ms": timeout.Milliseconds()}
	t.cluster.do("await-trap", request)
}

// Hits says how many hits it has had.
func (t *Trap) Hits() int {
	t.cluster.t.Helper()
	return t.status().Hits
}

// IsUsedUp reports whether it holds nothing, and will take no more passes.
func (t *Trap) IsUsedUp() bool {
	t.cluster.t.Helper()
	return t.status().IsUsedUp
}

// Release lets go of what it holds now. If it has passes left to take, it stays armed.
func (t *Trap) Release() {
	t.cluster.t.Helper()
	t.cluster.do("release-trap", fields{"trap": t.armed.Trap})
}

// Remove releases and disarms it, unless it has been removed already.
func (t *Trap) Remove() {
	t.cluster.t.Helper()
	err := t.cluster.post("remove-trap", fields{"trap": t.armed.Trap}, &struct{}{})
	var refusal *Error
	if isGone := errors.As(err, &refusal) && refusal.Kind == "InvalidInput"; err != nil && !isGone {
		t.cluster.t.Fatalf("minicluster remove-trap: %v", err)
	}
}

func (t *Trap) status() trapStatus {
	t.cluster.t.Helper()
	return ask[trapStatus](t.cluster, "await-trap", fields{"trap": t.armed.Trap, "hits": 0})
}
