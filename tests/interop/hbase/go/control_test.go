package hbase

import (
	"net"
	"testing"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"

	"minicluster"
)

// These tests control their clusters through the kit, and so through /v1 alone.

func TestAPutThatIsHeldAfterItsLogSyncSurvivesItsServer(t *testing.T) {
	cluster, c := connectToMinicluster(t)
	tb := c.newTable(twoFamilies)
	first := cluster.ServerFor(tb.name, "ada")
	loads := cluster.Events(minicluster.EventTabletLoaded).Table(tb.name)

	// The client sends the put again after the kill. That must not be how the value gets there.
	hold := cluster.At(minicluster.AfterLogSync, minicluster.Table(tb.name)).Hold()
	retry := cluster.Intercept(minicluster.CallWrite, minicluster.Table(tb.name), minicluster.Skip(1)).HoldRequest()
	put := make(chan error, 1)
	go func() {
		_, err := tb.client.Put(tb.newPut("ada", "f:city=London"))
		put <- err
	}()
	equal(t, hold.Reached().ID, first.ID)
	reader := tb.through()
	equal(t, reader.get("ada"), "")
	// gohbase has sent that get in a batch, which is no write.
	equal(t, retry.Hits(), 0)

	first.Kill()
	loaded := loads.Next()
	equal(t, loaded.Replayed, 1)
	equal(t, loaded.Node != first.ID, true)
	equal(t, cluster.ServerFor(tb.name, "ada").ID, loaded.Node)
	equal(t, reader.get("ada"), "f:city=London")

	equal(t, len(put), 0)
	retry.Remove()
	succeeds(t, <-put)
}

func TestAdvancingTheClockExpiresACell(t *testing.T) {
	cluster, c := connectToMinicluster(t)
	tb := c.newTable(schema{"f": {"TTL": "3600"}, "g": nil})
	cluster.FreezeClock()
	tb.put("ada", "f:token=1 g:name=Ada")
	cluster.AdvanceClock(time.Hour - time.Second)
	equal(t, tb.get("ada"), "f:token=1 g:name=Ada")
	cluster.AdvanceClock(2 * time.Second)
	equal(t, tb.get("ada"), "g:name=Ada")

	tb.delete("ada", "g:name")
	tb.put("ada", "g:name=Hidden")
	equal(t, tb.get("ada"), "")
}

func TestAScannerExpiresOnCommand(t *testing.T) {
	cluster, c := connectToMinicluster(t)
	tb := c.newTable(twoFamilies)
	tb.fill("f:a=1", "a", "b", "c")
	scanner := tb.newScanner("", "", hrpc.NumberOfRows(1))
	equal(t, rowOf(must(scanner.Next())), "a")
	equal(t, cluster.ExpireScanners(), 1)
	_, err := scanner.Next()
	throws(t, err, "UnknownScannerException")
}

func TestAPausedServerIsReplacedUnderShortTimeouts(t *testing.T) {
	cluster, c := connectToMinicluster(t, "--timeouts=short")
	tb := c.newTable(twoFamilies).through(gohbase.RegionReadTimeout(time.Second))
	tb.put("ada", "f:a=1")
	cluster.ServerFor(tb.name, "ada").Pause()
	tb.put("ada", "f:b=2")
	equal(t, tb.get("ada"), "f:a=1 f:b=2")
}

func TestOtherAddresses(t *testing.T) {
	for _, flag := range []string{"--advertise=localhost", "--bind=::1", "--znode-parent=/apps/hbase"} {
		t.Run(flag, func(t *testing.T) {
			if reference != "" {
				t.Skip("only for minicluster")
			}
			var options []gohbase.Option
			if flag == "--znode-parent=/apps/hbase" {
				options = append(options, gohbase.ZookeeperRoot("/apps/hbase"))
			} else if flag == "--bind=::1" {
				requireIPv6(t)
			}
			cluster := minicluster.Start(t, minicluster.Flags(flag))
			tb := dial(t, cluster.ZooKeeper, options...).newTable(twoFamilies)
			tb.put("ada", "f:a=1")
			cluster.ServerFor(tb.name, "ada").Kill()
			equal(t, tb.get("ada"), "f:a=1")
		})
	}
}

func requireIPv6(t *testing.T) {
	listener, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback:", err)
	}
	listener.Close()
}
