package hbase

import (
	"testing"

	"minicluster"
)

// stage is a cluster under a workload.
type stage struct {
	*workload
	cluster *minicluster.Cluster
}

func newStage(t *testing.T, flags ...string) stage {
	cluster, c := connectToMinicluster(t, flags...)
	s := stage{startWorkload(c.newTable(twoFamilies, "j", "p")), cluster}
	s.advance()
	return s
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
func (s stage) aimAt(server minicluster.Node) {
	s.t.Helper()
	s.survive(func() { s.cluster.Run("move", s.name, "a", server.String()) })
}

// servers are those that a cluster starts with.
func (s stage) servers() []minicluster.Node {
	return []minicluster.Node{s.cluster.Node("tserver-0"), s.cluster.Node("tserver-1"), s.cluster.Node("tserver-2")}
}

// Each server takes its turn, so the one with hbase:meta is among them.
func TestNoWriteIsLostWhenServersAreKilled(t *testing.T) {
	s := newStage(t)
	for _, server := range s.servers() {
		s.aimAt(server)
		s.survive(server.Kill)
		equal(t, len(s.status().LiveServers), len(s.servers())-1)
		server.Restart()
		s.cluster.Settle()
	}
	s.verify()
}

func TestNoWriteIsLostToZombies(t *testing.T) {
	s := newStage(t)
	for _, server := range s.servers() {
		s.aimAt(server)
		s.survive(func() {
			server.MakeZombie()
			s.cluster.Settle()
		})
		equal(t, server.Status().IsZombie, true)
		s.cluster.HealAll()
	}
	s.verify()
}

// The metadata starts on tserver-0. Pausing that one would also have other nodes' calls time out,
// which takes long.
func TestNoWriteIsLostWhenAPausedServerIsReplaced(t *testing.T) {
	s := newStage(t, "--session-timeout=4s")
	server := s.servers()[1]
	s.aimAt(server)
	s.survive(func() {
		server.Pause()
		waitUntil(t, "its session expires", func() bool { return !server.Status().HasLock })
		s.cluster.Settle()
		server.Resume()
	})
	s.verify()
}

func TestNoWriteIsLostWhenRegionsSplitAndMerge(t *testing.T) {
	s := newStage(t)
	s.survive(func() { s.cluster.Run("split", s.name, "d", "v") })
	equal(t, s.ranges(), "..d d..j j..p p..v v..")
	s.survive(func() { s.cluster.Run("merge", s.name) })
	equal(t, s.ranges(), "..")
	s.verify()
}

func TestNoWriteIsLostWhenTheManagerFailsOver(t *testing.T) {
	s := newStage(t)
	server := s.servers()[0]
	s.aimAt(server)
	master := address(s.status().Master)

	// The server's death is left for the next manager to deal with.
	s.survive(func() {
		manager := s.cluster.ActiveManager()
		manager.Pause()
		server.Kill()
		manager.Kill()
	})

	if address(s.status().Master) == master {
		t.Errorf("the master is still %s", master)
	}
	equal(t, s.newTable(twoFamilies, "m").ranges(), "..m m..")
	s.verify()
}
