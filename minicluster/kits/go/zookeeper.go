package minicluster

import "strconv"

// A SessionID is the one that a ZooKeeper client has.
type SessionID int64

// MarshalText writes it in decimal.
func (id SessionID) MarshalText() ([]byte, error) { return strconv.AppendInt(nil, int64(id), 10), nil }

// UnmarshalText reads it in decimal, or in hexadecimal after 0x.
func (id *SessionID) UnmarshalText(text []byte) error {
	number, err := strconv.ParseInt(string(text), 0, 64)
	*id = SessionID(number)
	return err
}

// A Session is one with ZooKeeper, at one moment.
type Session struct {
	ID         SessionID `json:"session"`
	Client     string    // its client's address, or empty for the cluster's own nodes
	TimeoutMs  int64     `json:"timeout_ms"`
	Ephemerals []string
	Watches    []string
}

// A ZooKeeperRequest describes requests of outside clients. A field that is left out matches any.
type ZooKeeperRequest struct {
	Op         ZooKeeperOp `json:"op,omitempty"`
	PathPrefix string      `json:"path_prefix,omitempty"`
	Session    SessionID   `json:"session,omitempty"`
}

// PauseZooKeeper stops ZooKeeper from answering. Connections stay open, and no session ages.
func (c *Cluster) PauseZooKeeper() {
	c.t.Helper()
	c.do("pause-zookeeper", nil)
}

// ResumeZooKeeper lets it go on after a pause.
func (c *Cluster) ResumeZooKeeper() {
	c.t.Helper()
	c.do("resume-zookeeper", nil)
}

// ZooKeeperSessions returns the open sessions, those of the cluster's own nodes included.
func (c *Cluster) ZooKeeperSessions() []Session {
	c.t.Helper()
	return ask[struct{ Sessions []Session }](c, "list-zookeeper-sessions", nil).Sessions
}

// ExpireZooKeeperSession expires a session.
func (c *Cluster) ExpireZooKeeperSession(id SessionID) {
	c.t.Helper()
	c.do("expire-zookeeper-session", fields{"session": id})
}

// DisconnectZooKeeperSession closes a session's connection. Its client can resume the session.
func (c *Cluster) DisconnectZooKeeperSession(id SessionID) {
	c.t.Helper()
	c.do("disconnect-zookeeper-session", fields{"session": id})
}

// LoseZooKeeperReply applies the next matching request, and closes the connection in place of the
// reply.
func (c *Cluster) LoseZooKeeperReply(request ZooKeeperRequest) {
	c.t.Helper()
	c.do("lose-zookeeper-reply", request)
}
