package hbase

import (
	"context"
	"log/slog"
	"os"
	"testing"

	"github.com/tsuna/gohbase"

	"minicluster"
)

// reference is the ZooKeeper address of a real HBase to test instead of minicluster, if any.
var reference = os.Getenv("HBASE_ZOOKEEPER")

func init() {
	// gohbase logs every region that it finds.
	slog.SetLogLoggerLevel(slog.LevelWarn)
}

// connection is a test's two clients, and the context that bounds their endless retries.
type connection struct {
	t         *testing.T
	ctx       context.Context
	zooKeeper string
	client    gohbase.Client
	admin     gohbase.AdminClient
}

// connect connects to the reference, or else to a cluster that it starts with these flags.
func connect(t *testing.T, flags ...string) connection {
	t.Helper()
	if reference == "" {
		_, c := connectToMinicluster(t, flags...)
		return c
	}
	t.Parallel()
	return dial(t, reference)
}

// connectToMinicluster is for the tests that a real HBase cannot run.
func connectToMinicluster(t *testing.T, flags ...string) (*minicluster.Cluster, connection) {
	t.Helper()
	if reference != "" {
		t.Skip("only for minicluster")
	}
	t.Parallel()
	cluster := minicluster.Start(t, minicluster.Flags("--timeouts=production"), minicluster.Flags(flags...))
	return cluster, dial(t, cluster.ZooKeeper)
}

func dial(t *testing.T, zooKeeper string, options ...gohbase.Option) connection {
	t.Helper()
	if zooKeeper == "" {
		t.Fatal("no ZooKeeper address: gohbase would try whatever listens on port 2181")
	}
	// Not t.Context(), which ends before the cleanups that drop the tables.
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	t.Cleanup(cancel)
	client := gohbase.NewClient(zooKeeper, options...)
	t.Cleanup(client.Close)
	// An admin client cannot be closed, and would log an error when its cluster stops.
	admin := gohbase.NewAdminClient(zooKeeper, append(options, gohbase.Logger(slog.New(slog.DiscardHandler)))...)
	return connection{t, ctx, zooKeeper, client, admin}
}
