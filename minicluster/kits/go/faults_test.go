package minicluster

import (
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"
)

// In these tests the command line stands in for a client.

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func withUsers(t *testing.T) (*Cluster, Node) {
	t.Parallel()
	cluster := Start(t)
	cluster.Run("create-table", "users", "--ttl=1h", "--splits=\\xff", "--escapes")
	return cluster, cluster.ServerFor("users", "ada")
}

var (
	put = strings.Fields("put users ada info city London")
	get = strings.Fields("get users ada info city")
)

func TestAWriteThatIsHeldAfterItsSyncIsReplayed(t *testing.T) {
	cluster, server := withUsers(t)
	loads := cluster.Events(EventTabletLoaded).Table("users")
	synced := cluster.At(AfterLogSync, Table("users")).Hold()
	write := exec.Command(cluster.binary, append(put, "--connect", cluster.gateway)...)
	equal(t, write.Start(), nil)
	equal(t, synced.Reached().ID, server.ID)
	equal(t, synced.IsUsedUp(), false)
	equal(t, cluster.Run(get...), "")
	server.Kill()
	equal(t, write.Wait(), nil)

	load := loads.Next()
	equal(t, load.Replayed, 1)
	equal(t, *load.Tablet, Tablet{"users", 1, "", "\xff"})
	equal(t, load.Node, cluster.ServerFor("users", "\xfe").ID)
}

func TestTrapsTakeCallsAndTheDiskAndMayBeRemovedAfterAHealing(t *testing.T) {
	cluster, server := withUsers(t)
	refused := cluster.Intercept(CallWrite, Table("users"), Skip(1), Times(2)).Fail()
	failed := cluster.Disk(FileLog, On(server), Only(DiskSync)).Fail()
	slow := cluster.At(BeforeStep(StepFindTable)).Delay(time.Millisecond)
	cluster.Run(put...)
	cluster.Run(put...)
	cluster.Run("disable", "users")
	refused.AwaitHits(2, 30*time.Second)
	equal(t, []int{failed.Hits(), slow.Hits(), len(cluster.Traps())}, []int{1, 1, 3})
	equal(t, refused.IsUsedUp(), true)
	cluster.HealAll()
	refused.Remove()
}

func TestATrapObservesTheWritesOfOneRow(t *testing.T) {
	cluster, _ := withUsers(t)
	ours := cluster.At(AfterLogSync, ForRow(put[2]), Always()).Observe()
	others := cluster.Intercept(CallWrite, ForRow("\xff"), Always()).Observe()
	cluster.Run(put...)
	equal(t, []int{ours.Hits(), others.Hits()}, []int{1, 0})
}

func TestNodesAndLinksShowWhatWasDoneToThem(t *testing.T) {
	cluster, server := withUsers(t)
	server.MakeZombie()
	cluster.Settle()
	equal(t, server.Status().IsZombie, true)
	server.LosePowerAndTear()
	equal(t, server.Status().State, Killed)
	server.Restart()
	equal(t, server.Status().Incarnation, 2)

	manager := cluster.ActiveManager()
	stops := cluster.Events(EventStopped).On(manager)
	manager.ExpireSession()
	equal(t, stops.Next().State, Halted)
	equal(t, cluster.AddTabletServer().ID, "tserver-3")

	cluster.PartitionOneWay(HBaseClients, server.ID)
	equal(t, cluster.Status().Links, []LinkStatus{{HBaseClients, server.ID, nil}})
}

func TestTheClockExpiresACell(t *testing.T) {
	cluster, _ := withUsers(t)
	frozen := cluster.FreezeClock()
	cluster.Run(put...)
	equal(t, cluster.AdvanceClock(59*time.Minute), frozen.Add(59*time.Minute))
	equal(t, cluster.Run(get...), "London\n")
	cluster.AdvanceClock(2 * time.Minute)
	equal(t, cluster.Run(get...), "")
}

func TestZooKeeperExpiresASession(t *testing.T) {
	cluster, server := withUsers(t)
	cluster.LoseZooKeeperReply(ZooKeeperRequest{Op: ZooKeeperSetACL, PathPrefix: "/nowhere"})
	losses := cluster.Events(EventServerLost)
	for _, session := range cluster.ZooKeeperSessions() {
		if strings.Contains(strings.Join(session.Ephemerals, " "), string(server.ID)) {
			cluster.ExpireZooKeeperSession(session.ID)
		}
	}
	equal(t, losses.Next().Server, server.ID)
}

func TestANemesisStrikesAndHeals(t *testing.T) {
	cluster, _ := withUsers(t)
	nemesis := cluster.Nemesis(7, 4*time.Second)
	for len(nemesis.Faults()) == 0 && nemesis.IsRunning() {
		time.Sleep(10 * time.Millisecond)
	}
	nemesis.Stop()
	equal(t, len(nemesis.Faults()) > 0, true)
	cluster.Nemesis(7, time.Hour).Stop()
	for _, node := range cluster.Status().Nodes {
		equal(t, node.State, Running)
	}
}
