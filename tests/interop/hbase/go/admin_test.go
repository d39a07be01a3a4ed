package hbase

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
	"github.com/tsuna/gohbase/region"
)

// location is a row of hbase:meta.
type location struct {
	hrpc.RegionInfo
	server string
}

func (tb table) locations() (locations []location) {
	tb.t.Helper()
	meta := table{tb.connection, "hbase:meta"}
	for _, row := range meta.scan(tb.name+",,", tb.name+" ,,") {
		info, server, err := region.ParseRegionInfo(row)
		// A region that is on the move may have no server.
		if err == nil {
			locations = append(locations, location{info, server})
		}
	}
	return locations
}

// ranges writes the table's regions as "..m m..".
func (tb table) ranges() string {
	tb.t.Helper()
	var ranges []string
	for _, l := range tb.locations() {
		ranges = append(ranges, fmt.Sprintf("%s..%s", l.StartKey(), l.StopKey()))
	}
	return strings.Join(ranges, " ")
}

func (c connection) list(options ...option) (names []string) {
	c.t.Helper()
	tables, err := c.admin.ListTableNames(must(hrpc.NewListTableNames(c.ctx, options...)))
	succeeds(c.t, err)
	for _, name := range tables {
		names = append(names, fmt.Sprintf("%s:%s", name.Namespace, name.Qualifier))
	}
	return names
}

func (c connection) status() *pb.ClusterStatus {
	c.t.Helper()
	status, err := c.admin.ClusterStatus()
	succeeds(c.t, err)
	return status
}

func address(server *pb.ServerName) string {
	return fmt.Sprintf("%s:%d", server.GetHostName(), server.GetPort())
}

func TestTableIsCreatedWithItsSplits(t *testing.T) {
	tb := connect(t).newTable(twoFamilies, "g", "p")
	equal(t, tb.ranges(), "..g g..p p..")
	succeeds(t, tb.client.CacheRegions([]byte(tb.name)))
	equal(t, rowsOf(tb.scan("", "")), "")
	throws(t, tb.create(twoFamilies), "TableExistsException")
}

func TestTablesAreListedByPattern(t *testing.T) {
	c := connect(t)
	one, other := c.newTable(twoFamilies), c.newTable(twoFamilies)
	both := []string{"default:" + one.name, "default:" + other.name}
	slices.Sort(both)

	equal(t, c.list(hrpc.ListRegex(one.name)), []string{"default:" + one.name})
	equal(t, c.list(hrpc.ListRegex(one.name+"|"+other.name)), both)
	equal(t, c.list(hrpc.ListRegex(one.name[1:])), nil)
	equal(t, slices.Contains(c.list(hrpc.ListNamespace("default")), both[0]), true)
	equal(t, c.list(hrpc.ListRegex("hbase:.*")), nil)
	equal(t, c.list(hrpc.ListRegex("hbase:.*"), hrpc.ListSysTables(true)),
		[]string{"hbase:meta", "hbase:namespace"})
}

func TestDisabledTableKeepsItsRows(t *testing.T) {
	tb := connect(t).newTable(twoFamilies, "m")
	tb.fill("f:a=1", "a", "z")
	throws(t, tb.enable(), "TableNotDisabledException")
	succeeds(t, tb.disable())
	throws(t, tb.disable(), "TableNotEnabledException")
	succeeds(t, tb.enable())
	equal(t, contentsOf(tb.scan("", "")), "a[f:a=1] z[f:a=1]")
}

func TestDeletedTableIsGoneAndItsNameIsFree(t *testing.T) {
	tb := connect(t).newTable(twoFamilies, "m")
	tb.fill("f:a=old", "a", "z")
	throws(t, tb.drop(), "TableNotDisabledException")
	succeeds(t, tb.disable())
	succeeds(t, tb.drop())

	equal(t, tb.list(hrpc.ListRegex(tb.name)), nil)
	throws(t, tb.disable(), "TableNotFoundException")
	if _, err := tb.through().client.Get(tb.newGet("a")); !errors.Is(err, gohbase.TableNotFound) {
		t.Errorf("got %v, want %v", err, gohbase.TableNotFound)
	}

	// The first client still has the old regions in its cache.
	succeeds(t, tb.create(twoFamilies))
	tb.put("b", "f:a=new")
	equal(t, contentsOf(tb.scan("", "")), "b[f:a=new]")
}

func TestClientFollowsAMovedRegion(t *testing.T) {
	tb := connect(t).newTable(twoFamilies)
	tb.put("before", "f:a=1")
	from, servers := tb.locations()[0], tb.status().LiveServers
	other := slices.IndexFunc(servers, func(live *pb.LiveServerInfo) bool {
		return address(live.Server) != from.server
	})
	if other < 0 {
		t.Fatalf("there is no server but %s", from.server)
	}
	to := servers[other].Server

	// A region's name ends with its encoded name, between dots.
	parts := strings.Split(string(from.Name()), ".")
	destination := hrpc.WithDestinationRegionServer(
		fmt.Sprintf("%s,%d,%d", to.GetHostName(), to.GetPort(), to.GetStartCode()))
	move := must(hrpc.NewMoveRegion(tb.ctx, []byte(parts[len(parts)-2]), destination))
	succeeds(t, tb.admin.MoveRegion(move))
	waitUntil(t, "hbase:meta shows the move", func() bool {
		now := tb.locations()
		return len(now) == 1 && now[0].server == address(to)
	})

	tb.put("later", "f:a=1")
	equal(t, rowsOf(tb.scan("", "")), "before later")
	unknown := must(hrpc.NewMoveRegion(tb.ctx, []byte(strings.Repeat("0", 32))))
	throws(t, tb.admin.MoveRegion(unknown), "UnknownRegionException")
}

func TestBalancerSwitchReturnsItsLastPosition(t *testing.T) {
	c := connect(t)
	set := func(on bool) (was bool) {
		was, err := c.admin.SetBalancer(must(hrpc.NewSetBalancer(c.ctx, on)))
		succeeds(t, err)
		return was
	}
	defer set(set(false))
	equal(t, c.status().GetBalancerOn(), false)
	equal(t, set(true), false)
	equal(t, c.status().GetBalancerOn(), true)
	equal(t, set(true), true)
}

func TestClusterStatusShowsEachRegionOnItsServer(t *testing.T) {
	tb := connect(t).newTable(twoFamilies, "g", "p")
	status := tb.status()
	if status.Master.GetPort() == 0 || status.ClusterId.GetClusterId() == "" {
		t.Errorf("the master is %v and the cluster's id %v", status.Master, status.ClusterId)
	}
	// HBase's servers report their regions only now and then.
	waitUntil(t, "the status agrees with hbase:meta", func() bool {
		servers := map[string]string{}
		for _, live := range tb.status().LiveServers {
			for _, load := range live.ServerLoad.GetRegionLoads() {
				servers[string(load.RegionSpecifier.Value)] = address(live.Server)
			}
		}
		locations := tb.locations()
		return len(locations) == 3 && !slices.ContainsFunc(locations, func(l location) bool {
			return servers[string(l.Name())] != l.server
		})
	})
}

func TestASnapshotIsTakenRestoredAndDeleted(t *testing.T) {
	c := connect(t)
	tb := c.newTable(twoFamilies)
	tb.put("ada", "f:city=London")
	snapshot := must(hrpc.NewSnapshot(c.ctx, tb.name, tb.name))
	isListed := func() bool {
		all := must(c.admin.ListSnapshots(hrpc.NewListSnapshots(c.ctx)))
		return slices.ContainsFunc(all, func(s *pb.SnapshotDescription) bool { return s.GetName() == tb.name })
	}
	succeeds(t, c.admin.CreateSnapshot(snapshot))
	equal(t, isListed(), true)

	// gohbase does not wait for a restore, so this one makes a table, whose arrival shows.
	succeeds(t, tb.disable())
	succeeds(t, tb.drop())
	succeeds(t, c.admin.RestoreSnapshot(snapshot))
	waitUntil(t, "the table is back", func() bool { return slices.Contains(c.list(), "default:"+tb.name) })
	equal(t, tb.through().get("ada"), "f:city=London")

	succeeds(t, c.admin.DeleteSnapshot(snapshot))
	equal(t, isListed(), false)
}

func TestTheCommandLineSeesTheSameTable(t *testing.T) {
	cluster, c := connectToMinicluster(t)
	tb := c.newTable(twoFamilies)
	tb.put("ada", "f:city=London")
	cluster.Run("put", tb.name, "alan", "f", "city", "Wilmslow")

	equal(t, contentsOf(tb.scan("", "")), "ada[f:city=London] alan[f:city=Wilmslow]")
	if output := cluster.Run("get", tb.name, "ada"); !strings.Contains(output, "London") {
		t.Errorf("minicluster get printed %q", output)
	}
}
