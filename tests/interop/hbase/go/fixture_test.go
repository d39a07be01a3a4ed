package hbase

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"testing"
)

// Cluster is a running `minicluster up --hbase`.
type Cluster struct {
	ZooKeeper string // for gohbase.NewClient and gohbase.NewAdminClient
	GRPC      string // for minicluster's own commands
	Monitor   string // for the routes under /v1
}

// StartCluster starts a cluster on free ports, and stops it when the test ends.
func StartCluster(t testing.TB, flags ...string) (cluster Cluster) {
	t.Helper()
	args := []string{
		"up", "--hbase", "--json", "--port=0", "--zk-port=0", "--monitor-port=0", "--exit-with-stdin",
	}
	up := exec.Command("minicluster", append(args, flags...)...)
	up.Stderr = os.Stderr
	// The cluster ends when this pipe closes, which it also does if the test's process is killed.
	stdin, inErr := up.StdinPipe()
	stdout, outErr := up.StdoutPipe()
	if err := errors.Join(inErr, outErr, up.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stdin.Close()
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

// Fields are a command's arguments, or its reply.
type Fields = map[string]any

// Do sends a command to /v1, such as Do(t, "kill", Fields{"node": "tserver-0"}), and returns the reply.
func (c Cluster) Do(t testing.TB, command string, fields Fields) (reply Fields) {
	t.Helper()
	request, err := json.Marshal(fields)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.Post("http://"+c.Monitor+"/v1/"+command, "application/json", bytes.NewReader(request))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK || json.Unmarshal(body, &reply) != nil {
		t.Fatalf("%s: %s %s %v", command, response.Status, body, err)
	}
	return reply
}
