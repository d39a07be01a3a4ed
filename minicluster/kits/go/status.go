package minicluster

// Status describes the whole cluster. It answers within a few seconds, whatever is down.
func (c *Cluster) Status() Status {
	c.t.Helper()
	return ask[Status](c, "status", nil)
}

// Status is the whole cluster at one moment.
type Status struct {
	Nodes             []NodeStatus
	Tables            []TableStatus
	Tablets           []TabletStatus
	Logs              []LogStatus
	Links             []LinkStatus // those that are cut or slow
	Transactions      []Transaction
	Problems          []string // what could not be found out, and why
	IsZooKeeperPaused bool     `json:"is_zookeeper_paused"`
	ClockFrozenAtMs   *int64   `json:"clock_frozen_at_ms"` // nil while the clock runs
}

// NodeStatus is a node at one moment.
type NodeStatus struct {
	ID               Party
	Incarnation      int // rises with each restart
	State            NodeState
	HasLock          bool              `json:"has_lock"`  // of the managers, only the active one has
	IsZombie         bool              `json:"is_zombie"` // running although it has lost its lock
	IsHaltSuppressed bool              `json:"is_halt_suppressed"`
	OpenScanners     int               `json:"open_scanners"`
	Serving          []string          // the tablets that it believes it hosts, like "users[m..]"
	ServerNames      map[string]string `json:"server_names"` // "hbase" gives its host,port,startcode
}

// TableStatus is a table.
type TableStatus struct {
	ID        uint64
	Name      string
	IsEnabled bool `json:"is_enabled"`
}

// TabletStatus is a tablet as the metadata has it.
type TabletStatus struct {
	Table  string
	Rows   string // like "[m..]"
	Server Party  // empty if it has no host
	Files  int
	Logs   []string // those that it has yet to replay
}

// LogStatus is a server's write-ahead log.
type LogStatus struct {
	Path     string
	Size     int64
	IsLeased bool `json:"is_leased"` // whether its writer can still append to it
}

// LinkStatus is one direction between two parties.
type LinkStatus struct {
	From, To Party
	DelayMs  *int64 `json:"delay_ms"` // nil if it is cut
}

// A Transaction is a table operation that is under way.
type Transaction struct {
	ID        uint64
	Operation string
	Step      Step
	IsUndoing bool `json:"is_undoing"`
}

// A NodeState says whether a node is running, or else why not.
type NodeState string

// The values of [NodeState].
const (
	// Its tasks run.
	Running NodeState = "running"
	// None of its tasks runs until it is resumed.
	Paused NodeState = "paused"
	// It was killed, or its cluster was shut down.
	Killed NodeState = "killed"
	// It stopped itself because it had lost its lock.
	Halted NodeState = "halted"
	// It panicked, or its code returned an error. Shutting the cluster down reports that.
	Crashed NodeState = "crashed"
	// Its code returned, or it was stopped gracefully.
	Exited NodeState = "exited"
)
