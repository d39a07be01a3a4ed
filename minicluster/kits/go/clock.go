package minicluster

import "time"

// FreezeClock stops the clock that timestamps and times to live go by, and returns its time. All of
// HBase's writes then get one timestamp, so a put after a delete stays hidden, as it does in HBase
// within one millisecond. Sessions, leases and timeouts do not use this clock.
func (c *Cluster) FreezeClock() time.Time {
	c.t.Helper()
	return c.setClock("freeze-clock", nil)
}

// RunClock lets that clock run on from where it stands, and returns its time.
func (c *Cluster) RunClock() time.Time {
	c.t.Helper()
	return c.setClock("run-clock", nil)
}

// AdvanceClock moves that clock forwards by whole milliseconds, and returns its time.
func (c *Cluster) AdvanceClock(by time.Duration) time.Time {
	c.t.Helper()
	return c.setClock("advance-clock", fields{"by_ms": by.Milliseconds()})
}

func (c *Cluster) setClock(command string, request any) time.Time {
	c.t.Helper()
	type clock struct {
		Now int64 `json:"now_ms"`
	}
	return time.UnixMilli(ask[clock](c, command, request).Now)
}
