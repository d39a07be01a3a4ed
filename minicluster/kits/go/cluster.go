package minicluster

import "time"

// A Party is an end of a link in the cluster's network: a node's ID, or one of these.
type Party string

const (
	// HBaseClients are all of HBase's clients together.
	HBaseClients Party = "client-1"
	// ZooKeeper is the cluster's ZooKeeper.
	ZooKeeper Party = "zookeeper"
	// Everyone is every other party.
	Everyone Party = "everyone"
)

// Node returns the node with an ID like "tserver-0" or "manager-1".
func (c *Cluster) Node(id Party) Node { return Node{ID: id, cluster: c} }

// ServerFor waits until a server hosts the row, and returns that server.
func (c *Cluster) ServerFor(table, row string) Node {
	c.t.Helper()
	return c.find("server-for", aboutRow(table, row))
}

// MetadataServer waits until a server hosts the metadata, which is hbase:meta, and returns that
// server.
func (c *Cluster) MetadataServer() Node {
	c.t.Helper()
	return c.find("metadata-server", nil)
}

// ActiveManager waits until a manager holds the managers' lock, and returns that manager.
func (c *Cluster) ActiveManager() Node {
	c.t.Helper()
	return c.find("active-manager", nil)
}

// AddTabletServer starts another tablet server.
func (c *Cluster) AddTabletServer() Node {
	c.t.Helper()
	return c.find("add-node", fields{"kind": "tablet_server"})
}

// AddManager starts another manager.
func (c *Cluster) AddManager() Node {
	c.t.Helper()
	return c.find("add-node", fields{"kind": "manager"})
}

// AddScanServer starts another scan server in the group. HBase's clients do not use those.
func (c *Cluster) AddScanServer(group string) Node {
	c.t.Helper()
	return c.find("add-node", fields{"kind": "scan_server", "group": group})
}

// ForgetTablet has the row's server drop its tablet and tell nobody, and returns that server.
func (c *Cluster) ForgetTablet(table, row string) Node {
	c.t.Helper()
	return c.find("forget-tablet", aboutRow(table, row))
}

// DisownTablet has the row's server give its tablet up and go on serving reads of it, and returns
// that server.
func (c *Cluster) DisownTablet(table, row string) Node {
	c.t.Helper()
	return c.find("disown-tablet", aboutRow(table, row))
}

// Partition loses all messages between two parties.
func (c *Cluster) Partition(a, b Party) {
	c.t.Helper()
	c.do("partition", fields{"a": a, "b": b})
}

// PartitionOneWay loses the messages in one direction.
func (c *Cluster) PartitionOneWay(from, to Party) {
	c.t.Helper()
	c.do("partition-one-way", fields{"from": from, "to": to})
}

// Delay delays all messages between two parties.
func (c *Cluster) Delay(a, b Party, delay time.Duration) {
	c.t.Helper()
	c.do("delay", fields{"a": a, "b": b, "delay_ms": delay.Milliseconds()})
}

// Heal ends the partition or the delay between two parties.
func (c *Cluster) Heal(a, b Party) {
	c.t.Helper()
	c.do("heal", fields{"a": a, "b": b})
}

// HealAll ends every fault, removes every trap, restarts dead nodes, and settles.
func (c *Cluster) HealAll() {
	c.t.Helper()
	c.do("heal-all", nil)
}

// Settle waits until the cluster has dealt with all that has happened to it.
func (c *Cluster) Settle() {
	c.t.Helper()
	c.do("settle", nil)
}

// ExpireScanners ends the lease of every open scanner, and returns how many there were.
func (c *Cluster) ExpireScanners() int {
	c.t.Helper()
	return ask[struct{ Count int }](c, "expire-scanners", nil).Count
}
