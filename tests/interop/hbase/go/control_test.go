package hbase

import (
	"net"
	"testing"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
)

// These tests control their clusters through /v1 alone.

func TestAPutThatIsHeldAfterItsLogSyncSurvivesItsServer(t *testing.T) {
	cluster, c := connectToMinicluster(t)
	tb := c.newTable(twoFamilies)
	row := Fields{"table": tb.name, "row": "ada"}
	first := cluster.Do(t, "server-for", row)["node"]
	cursor := cluster.Do(t, "events", Fields{})["next"]

	// The client sends the put again after the kill. That must not be how the value gets there.
	hold := cluster.Do(t, "arm-trap", Fields{"at": "after-log-sync", "action": "hold", "table": tb.name})
	retry := cluster.Do(t, "arm-trap", Fields{"call": "write", "action": "hold-request", "table": tb.name, "skip": 1})
	put := make(chan error, 1)
	go func() {
		_, err := tb.client.Put(tb.newPut("ada", "f:city=London"))
		put <- err
	}()
	equal(t, cluster.Do(t, "await-trap", Fields{"trap": hold["trap"]})["node"], first)
	reader := tb.through()
	equal(t, reader.get("ada"), "")

	cluster.Do(t, "kill", Fields{"node": first})
	wanted := Fields{"from": cursor, "kinds": []string{"TabletLoaded"}, "table": tb.name, "wait_ms": 60_000}
	loaded := cluster.Do(t, "events", wanted)["events"].([]any)[0].(Fields)
	equal(t, loaded["replayed"], 1.0)
	equal(t, loaded["node"] != first, true)
	equal(t, cluster.Do(t, "server-for", row)["node"], loaded["node"])
	equal(t, reader.get("ada"), "f:city=London")

	equal(t, len(put), 0)
	cluster.Do(t, "remove-trap", Fields{"trap": retry["trap"]})
	succeeds(t, <-put)
}

func TestAdvancingTheClockExpiresACell(t *testing.T) {
	cluster, c := connectToMinicluster(t)
	tb := c.newTable(schema{"f": {"TTL": "3600"}, "g": nil})
	cluster.Do(t, "freeze-clock", Fields{})
	tb.put("ada", "f:token=1 g:name=Ada")
	cluster.Do(t, "advance-clock", Fields{"by_ms": 3_599_000})
	equal(t, tb.get("ada"), "f:token=1 g:name=Ada")
	cluster.Do(t, "advance-clock", Fields{"by_ms": 2_000})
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
	equal(t, cluster.Do(t, "expire-scanners", Fields{})["count"], 1.0)
	_, err := scanner.Next()
	throws(t, err, "UnknownScannerException")
}

func TestAPausedServerIsReplacedUnderShortTimeouts(t *testing.T) {
	cluster, c := connectToMinicluster(t, "--timeouts=short")
	tb := c.newTable(twoFamilies).through(gohbase.RegionReadTimeout(time.Second))
	tb.put("ada", "f:a=1")
	cluster.Do(t, "pause", cluster.Do(t, "server-for", Fields{"table": tb.name, "row": "ada"}))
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
			cluster := StartCluster(t, flag)
			tb := dial(t, cluster.ZooKeeper, options...).newTable(twoFamilies)
			tb.put("ada", "f:a=1")
			cluster.Do(t, "kill", cluster.Do(t, "server-for", Fields{"table": tb.name, "row": "ada"}))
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
