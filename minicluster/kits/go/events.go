package minicluster

import (
	"fmt"
	"maps"
	"strings"
	"time"
)

const eventTimeout = 30 * time.Second

// An Event is something that has happened on a node. Each kind has only some of the later fields.
type Event struct {
	Index  uint64  // its position in the cluster's log
	At     float64 // seconds since the cluster's start
	Node   Party
	Kind   EventKind
	Detail string // the fields as text for people, which may change

	Tablet      *Tablet
	Server      Party     // the server that has joined, was lost, or was assigned a tablet
	Replayed    int       // how many log records a load has replayed
	Files       int       // how many files a compaction has read
	IsFull      bool      `json:"is_full"` // whether those were all the tablet's files
	State       NodeState // how a node has stopped
	Lock        string    // the path of a node's lock
	DetectedBy  string    `json:"detected_by"` // "watch" or "check", for a lock that is lost
	Breakpoint  string    // the name of the breakpoint that was hit
	Call        string    // the kind of request that was intercepted
	Op          DiskOp    // the call to the filesystem that was intercepted
	Path        string    // the file or the znode that it is about
	Hook        string    // the fault that a test has asked for
	Fault       string    // the kind of fault that the nemesis has caused
	Target      string    // what the nemesis has struck
	Transaction uint64    // the ID of a table operation's transaction
	Operation   string    // what that transaction does
	Step        Step
	Error       *Error
}

// A Tablet is a range of rows, which HBase calls a region.
type Tablet struct {
	Table   string // empty if the table has been deleted
	TableID uint64 `json:"table_id"`
	Start   Row
	End     Row // the row after its last, or empty if it has no end
}

func (e Event) String() string {
	return fmt.Sprintf("%8.3fs %-10s %s %s", e.At, e.Node, e.Kind, e.Detail)
}

// Events is a cursor in the cluster's log of events. The methods that narrow it return it.
//
//	loads := cluster.Events(minicluster.EventTabletLoaded).Table("users")
//	server.Kill()
//	successor := loads.Next().Node
type Events struct {
	cluster *Cluster
	cursor  uint64
	query   fields
}

type page struct {
	Events       []Event
	Next, Missed uint64
}

// Events returns a cursor over the events from now on, of these kinds or of all. Take it before the
// cause, and none can be missed.
func (c *Cluster) Events(kinds ...EventKind) *Events {
	c.t.Helper()
	return &Events{c, c.endOfEvents(), fields{"kinds": append([]EventKind{}, kinds...)}}
}

// LastEvents returns the latest events, one to a line.
func (c *Cluster) LastEvents() string {
	c.t.Helper()
	from := max(c.endOfEvents(), eventsShown) - eventsShown
	var lines strings.Builder
	for _, event := range ask[page](c, "events", fields{"from": from}).Events {
		fmt.Fprintln(&lines, event)
	}
	return lines.String()
}

func (c *Cluster) endOfEvents() uint64 {
	c.t.Helper()
	return ask[page](c, "events", nil).Next
}

// On leaves out the events of other nodes.
func (e *Events) On(node Node) *Events {
	e.query["node"] = node.ID
	return e
}

// Table leaves out the events that are not about a tablet of this table, which need not exist yet.
func (e *Events) Table(name string) *Events {
	e.query["table"] = name
	return e
}

// Next waits for the next event, and ends the test if none comes within 30 seconds.
func (e *Events) Next() Event {
	e.cluster.t.Helper()
	event, ok := e.Poll(eventTimeout)
	if !ok {
		e.cluster.t.Fatalf("waited %v for an event of minicluster's that matches %v", eventTimeout, e.query)
	}
	return event
}

// Poll waits for the next event for at most the timeout, and reports whether there was one.
func (e *Events) Poll(timeout time.Duration) (Event, bool) {
	e.cluster.t.Helper()
	events := e.read(timeout)
	if len(events) == 0 {
		return Event{}, false
	}
	e.cursor = events[0].Index + 1
	return events[0], true
}

// Drain returns the events up to now, without waiting.
func (e *Events) Drain() (events []Event) {
	e.cluster.t.Helper()
	for end := e.cluster.endOfEvents(); e.cursor < end; {
		events = append(events, e.read(0)...)
	}
	return events
}

func (e *Events) read(timeout time.Duration) []Event {
	e.cluster.t.Helper()
	request := fields{"from": e.cursor, "wait_ms": timeout.Milliseconds()}
	maps.Copy(request, e.query)
	reply := ask[page](e.cluster, "events", request)
	if reply.Missed > 0 {
		e.cluster.t.Fatalf("%d events have left minicluster's log unread; raise --event-capacity", reply.Missed)
	}
	e.cursor = reply.Next
	return reply.Events
}
