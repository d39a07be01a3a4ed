package hbase

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

var servers = []string{"tserver-0", "tserver-1", "tserver-2"}

// stage is a cluster under a workload.
type stage struct {
	*workload
	cluster Cluster
}

func newStage(t *testing.T, flags ...string) stage {
	cluster, c := connectToMinicluster(t, flags...)
	s := stage{startWorkload(c.newTable(twoFamilies, "j", "p")), cluster}
	s.advance()
	return s
}

func (s stage) run(args ...string) {
	s.t.Helper()
	s.cluster.Run(s.t, args...)
}

// survive causes a fault while a scanner is open at each end of the table. Those scans have to
// finish afterwards, and every worker has to go on.
func (s stage) survive(fault func()) {
	s.t.Helper()
	scans := []*fullScan{s.startScan(forward), s.startScan(backward)}
	for _, scan := range scans {
		succeeds(s.t, scan.begin())
	}
	fault()
	for _, scan := range scans {
		succeeds(s.t, scan.finish())
	}
	s.advance()
}

// aimAt has a server host the first region, so that a fault there is sure to hit an open scanner.
func (s stage) aimAt(server string) {
	s.t.Helper()
	s.survive(func() { s.run("move", s.name, "a", server) })
}

type node struct {
	ID       string
	HasLock  bool `json:"has_lock"`
	IsZombie bool `json:"is_zombie"`
}

func (s stage) findNode(matches func(node) bool) node {
	s.t.Helper()
	var status struct{ Nodes []node }
	succeeds(s.t, json.Unmarshal(s.cluster.Run(s.t, "status"), &status))
	i := slices.IndexFunc(status.Nodes, matches)
	if i < 0 {
		s.t.Fatalf("no such node among %+v", status.Nodes)
	}
	return status.Nodes[i]
}

func (s stage) node(id string) node {
	s.t.Helper()
	return s.findNode(func(n node) bool { return n.ID == id })
}

func (s stage) activeManager() string {
	s.t.Helper()
	return s.findNode(func(n node) bool { return n.HasLock && strings.HasPrefix(n.ID, "manager") }).ID
}

// Each server takes its turn, so the one with hbase:meta is among them.
func TestNoWriteIsLostWhenServersAreKilled(t *testing.T) {
	s := newStage(t)
	for _, server := range servers {
		s.aimAt(server)
		s.survive(func() { s.run("kill", server) })
		equal(t, len(s.status().LiveServers), len(servers)-1)
		s.run("restart", server)
		s.run("settle")
	}
	s.verify()
}

func TestNoWriteIsLostToZombies(t *testing.T) {
	s := newStage(t)
	for _, server := range servers {
		s.aimAt(server)
		s.survive(func() {
			s.run("zombie", server)
			s.run("settle")
		})
		equal(t, s.node(server).IsZombie, true)
		s.run("heal", "--all")
	}
	s.verify()
}

// The metadata starts on tserver-0. Pausing that one would also have other nodes' calls time out,
// which takes long.
func TestNoWriteIsLostWhenAPausedServerIsReplaced(t *testing.T) {
	s := newStage(t, "--session-timeout=4s")
	s.aimAt("tserver-1")
	s.survive(func() {
		s.run("pause", "tserver-1")
		waitUntil(t, "its session expires", func() bool { return !s.node("tserver-1").HasLock })
		s.run("settle")
		s.run("resume", "tserver-1")
	})
	s.verify()
}

func TestNoWriteIsLostWhenRegionsSplitAndMerge(t *testing.T) {
	s := newStage(t)
	s.survive(func() { s.run("split", s.name, "d", "v") })
	equal(t, s.ranges(), "..d d..j j..p p..v v..")
	s.survive(func() { s.run("merge", s.name) })
	equal(t, s.ranges(), "..")
	s.verify()
}

func TestNoWriteIsLostWhenTheManagerFailsOver(t *testing.T) {
	s := newStage(t)
	s.aimAt("tserver-0")
	master := address(s.status().Master)

	// The server's death is left for the next manager to deal with.
	s.survive(func() {
		manager := s.activeManager()
		s.run("pause", manager)
		s.run("kill", "tserver-0")
		s.run("kill", manager)
	})

	if address(s.status().Master) == master {
		t.Errorf("the master is still %s", master)
	}
	equal(t, s.newTable(twoFamilies, "m").ranges(), "..m m..")
	s.verify()
}
