package minicluster

import (
	"maps"
	"time"
)

// A Filter narrows the passes that a [Trap] takes. Without any, it takes the next one, whatever its
// node and table.
type Filter struct {
	field string
	value any
}

// On takes only passes on this node. For a request, that is the node that is called.
func On(node Node) Filter { return Filter{"on", node.ID} }

// Table takes only passes that are about this table, which must exist. Without it, a trap also
// takes the cluster's own writes to its metadata.
func Table(name string) Filter { return Filter{"table", name} }

// ForRow takes only requests that get or change this row, and only the passes of the breakpoints
// around a log's append and sync that write it.
func ForRow(row string) Filter { return Filter{"row", encodeRow(row)} }

// Skip lets this many passes through first.
func Skip(passes int) Filter { return Filter{"skip", passes} }

// Times takes this many passes.
func Times(passes int) Filter { return Filter{"times", passes} }

// Always takes every pass, until the trap is removed.
func Always() Filter { return Filter{"always", true} }

// From takes only requests from this node, or from [HBaseClients].
func From(caller Party) Filter { return Filter{"from", caller} }

// PathPrefix takes only requests to ZooKeeper for a path that starts like this.
func PathPrefix(prefix string) Filter { return Filter{"path_prefix", prefix} }

// Only takes only these calls to the filesystem.
func Only(operations ...DiskOp) Filter { return Filter{"only", operations} }

// unarmed is a trap that lacks its action.
type unarmed struct {
	cluster *Cluster
	fields  fields
}

func (c *Cluster) begin(request fields, filters []Filter) unarmed {
	for _, filter := range filters {
		request[filter.field] = filter.value
	}
	return unarmed{c, request}
}

func (u unarmed) arm(action fields) *Trap {
	u.cluster.t.Helper()
	maps.Copy(action, u.fields)
	return u.cluster.arm("arm-trap", action)
}

// Observe changes nothing, and only counts the pass. Another trap can take the same pass.
func (u unarmed) Observe() *Trap {
	u.cluster.t.Helper()
	return u.arm(fields{"action": "observe"})
}

// A BreakpointTrap is a trap for a node that reaches a breakpoint. Each of its methods arms it.
type BreakpointTrap struct{ unarmed }

// At begins a trap for a node that reaches a breakpoint.
func (c *Cluster) At(breakpoint Breakpoint, filters ...Filter) BreakpointTrap {
	return BreakpointTrap{c.begin(fields{"at": breakpoint}, filters)}
}

// Hold holds the task that passes, until the trap is released. The rest of its node goes on.
func (t BreakpointTrap) Hold() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "hold"})
}

// Delay holds the task that passes for this long.
func (t BreakpointTrap) Delay(delay time.Duration) *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "delay", "delay_ms": delay.Milliseconds()})
}

// Pause pauses the whole node, until it is resumed.
func (t BreakpointTrap) Pause() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "pause"})
}

// Kill kills the node.
func (t BreakpointTrap) Kill() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "kill"})
}

// Fail fails the step with an error.
func (t BreakpointTrap) Fail() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "fail"})
}

// A CallTrap is a trap for a kind of request. Each of its methods arms it.
type CallTrap struct{ unarmed }

// Intercept begins a trap for a kind of request.
func (c *Cluster) Intercept(call Call, filters ...Filter) CallTrap {
	return CallTrap{c.begin(fields{"call": call}, filters)}
}

// LoseRequest loses the request. Its sender waits until it times out.
func (t CallTrap) LoseRequest() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "lose-request"})
}

// LoseReply lets the request apply, and loses its reply.
func (t CallTrap) LoseReply() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "lose-reply"})
}

// HoldRequest holds the request until the trap is released.
func (t CallTrap) HoldRequest() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "hold-request"})
}

// HoldReply lets the request apply, and holds its reply until the trap is released.
func (t CallTrap) HoldReply() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "hold-reply"})
}

// Delay holds the request for this long.
func (t CallTrap) Delay(delay time.Duration) *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "delay", "delay_ms": delay.Milliseconds()})
}

// Fail refuses the request at once. An HBase client's connection closes.
func (t CallTrap) Fail() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "fail"})
}

// A DiskTrap is a trap for calls to the filesystem. Each of its methods arms it.
type DiskTrap struct{ unarmed }

// Disk begins a trap for calls to the filesystem.
func (c *Cluster) Disk(kind FileKind, filters ...Filter) DiskTrap {
	return DiskTrap{c.begin(fields{"disk": kind}, filters)}
}

// Fail fails the call with an I/O error. An append writes half its bytes first.
func (t DiskTrap) Fail() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "fail"})
}

// Full fails the call as a full disk would.
func (t DiskTrap) Full() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "full"})
}

// Stall holds the call until the trap is released.
func (t DiskTrap) Stall() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "stall"})
}

// Corrupt flips a bit in what is read. If the trap takes only appends, the flipped bit is stored.
func (t DiskTrap) Corrupt() *Trap {
	t.cluster.t.Helper()
	return t.arm(fields{"action": "corrupt"})
}
