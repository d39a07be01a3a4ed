package minicluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"testing"
	"time"
)

const (
	timeToStop  = 30 * time.Second
	eventsShown = 50
)

// A Cluster is a running `minicluster up`.
type Cluster struct {
	// ZooKeeper is the host and port by which HBase's clients find the cluster.
	ZooKeeper string
	// Monitor is the URL of a page that shows the cluster live.
	Monitor string

	t       testing.TB
	binary  string
	gateway string
	http    *http.Client
}

// An Option is some arguments for `minicluster up`. It overrides the defaults, and earlier options.
type Option struct{ arguments []string }

// TabletServers sets how many tablet servers start. HBase calls them region servers.
func TabletServers(count int) Option { return Flags(fmt.Sprint("--servers=", count)) }

// Managers sets how many managers start. HBase calls them masters. All but one stand by.
func Managers(count int) Option { return Flags(fmt.Sprint("--managers=", count)) }

// HBaseProperty sets a property that a server would have in its hbase-site.xml.
func HBaseProperty(name string, value any) Option {
	return Flags(fmt.Sprintf("--hbase-property=%s=%v", name, value))
}

// Flags adds any arguments, such as Flags("--scanner-lease", "5s").
func Flags(arguments ...string) Option { return Option{arguments} }

// Start starts a cluster, and stops it when the test ends. If the test has failed, it logs the
// cluster's last events. Each cluster has free ports and a directory of its own, so tests can run
// in parallel.
//
// By default it has three tablet servers and two managers, and `--timeouts short`.
func Start(t testing.TB, options ...Option) *Cluster {
	t.Helper()
	binary, err := findBinary()
	if err != nil {
		t.Fatal("minicluster: ", err)
	}
	up := exec.Command(binary, "up", "--json", "--exit-with-stdin", "--hbase", "--timeouts=short",
		"--port=0", "--zk-port=0", "--monitor-port=0")
	for _, option := range options {
		up.Args = append(up.Args, option.arguments...)
	}
	var stderr bytes.Buffer
	up.Stderr = &stderr
	// The cluster ends when this pipe closes, which it also does if the test's process is killed.
	stdin, inErr := up.StdinPipe()
	stdout, outErr := up.StdoutPipe()
	if err := errors.Join(inErr, outErr, up.Start()); err != nil {
		t.Fatal("minicluster: ", err)
	}
	stop := func() error {
		defer time.AfterFunc(timeToStop, func() { _ = up.Process.Kill() }).Stop()
		return errors.Join(stdin.Close(), up.Wait())
	}

	var addresses struct{ GRPC, ZooKeeper, Monitor string }
	if json.NewDecoder(stdout).Decode(&addresses) != nil {
		_ = stop()
		t.Fatalf("minicluster printed no addresses, and ended with %v: %s", up.ProcessState, &stderr)
	}
	cluster := &Cluster{
		ZooKeeper: addresses.ZooKeeper,
		Monitor:   "http://" + addresses.Monitor + "/",
		t:         t,
		binary:    binary,
		gateway:   addresses.GRPC,
		// Unlike the default transport, this one uses no proxy.
		http: &http.Client{Transport: &http.Transport{}},
	}
	t.Cleanup(func() {
		defer func() {
			cluster.http.CloseIdleConnections()
			if err := stop(); err != nil {
				t.Errorf("minicluster failed (%v): %s", err, &stderr)
			} else if stderr.Len() > 0 {
				t.Logf("minicluster printed: %s", &stderr)
			}
		}()
		if t.Failed() {
			t.Logf("The cluster's last events:\n%s", cluster.LastEvents())
		}
	})
	return cluster
}

// With returns the same cluster for a subtest, so that a failed command ends that subtest.
func (c *Cluster) With(t testing.TB) *Cluster {
	other := *c
	other.t = t
	return &other
}

// Run runs a minicluster command on this cluster, such as Run("split", "users", "m"), and returns
// what it has printed.
func (c *Cluster) Run(arguments ...string) string {
	c.t.Helper()
	command := exec.Command(c.binary, append([]string{"--connect", c.gateway}, arguments...)...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	printed, err := command.Output()
	if err != nil {
		c.t.Fatalf("minicluster %q (%v): %s", arguments, err, &stderr)
	}
	return string(printed)
}
