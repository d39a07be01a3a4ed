package hbase

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"
)

// Cluster is a running `minicluster up --hbase`.
type Cluster struct {
	ZooKeeper string // for gohbase.NewClient and gohbase.NewAdminClient
	GRPC      string // for minicluster's own commands
}

// StartCluster starts a cluster on free ports, and stops it when the test ends.
func StartCluster(t testing.TB, flags ...string) (cluster Cluster) {
	t.Helper()
	args := []string{"up", "--hbase", "--json", "--port=0", "--zk-port=0", "--monitor-port=0"}
	up := exec.Command("minicluster", append(args, flags...)...)
	up.Stderr = os.Stderr
	stdout, err := up.StdoutPipe()
	if err == nil {
		err = up.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		up.Process.Signal(os.Interrupt)
		if err := up.Wait(); err != nil {
			t.Errorf("minicluster up: %v", err)
		}
	})
	if err := json.NewDecoder(stdout).Decode(&cluster); err != nil {
		t.Fatalf("minicluster up printed no addresses: %v", err)
	}
	return cluster
}

// Run runs a command on the cluster, such as Run(t, "kill", "tserver-0"), and returns its JSON.
func (c Cluster) Run(t testing.TB, args ...string) []byte {
	t.Helper()
	command := exec.Command("minicluster", append(args, "--json", "--connect", c.GRPC)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("minicluster %v: %v", args, err)
	}
	return output
}
