package minicluster

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// TestChild does what the variable says, in a process of its own, where it may fail.
func TestChild(t *testing.T) {
	switch os.Getenv("MINICLUSTER_CHILD") {
	case "bad flag":
		Start(t, HBaseProperty("hbase.table.sanity.checks", "perhaps"))
	case "bad command":
		cluster := Start(t, TabletServers(1), TabletServers(2))
		cluster.Node("tserver-1").Kill()
		t.Run("subtest", func(t *testing.T) { cluster.With(t).Node("tserver-2").Kill() })
	case "die":
		println("port", Start(t).ZooKeeper)
		os.Exit(1)
	default:
		t.Skip("other tests run this")
	}
}

func failsWith(t *testing.T, task string, words ...string) string {
	t.Helper()
	child := exec.Command(os.Args[0], "-test.run=TestChild")
	child.Env = append(os.Environ(), "MINICLUSTER_CHILD="+task)
	output, err := child.CombinedOutput()
	for _, word := range words {
		if err == nil || !strings.Contains(string(output), word) {
			t.Errorf("no failure with %q: %v\n%s", word, err, output)
		}
	}
	return string(output)
}

func TestAFailedStartHasTheBinarysOwnMessage(t *testing.T) {
	failsWith(t, "bad flag", "has to be true or false")
}

func TestAFailedTestShowsItsCauseAndTheLastEvents(t *testing.T) {
	failsWith(t, "bad command", "FAIL: TestChild/subtest", "start_test.go", "tserver-2", "tserver-1  Stopped")
}

func TestTheClusterEndsWithAProcessThatCleansNothingUp(t *testing.T) {
	address := regexp.MustCompile(`port (127\S+)`).FindStringSubmatch(failsWith(t, "die", "port"))[1]
	for deadline := time.Now().Add(timeToStop); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		connection.Close()
	}
	t.Error("the cluster is still running")
}

func TestABinaryOfAnotherVersionIsRefused(t *testing.T) {
	_, err := checked("git")
	if err == nil || !strings.Contains(err.Error(), "this kit needs") {
		t.Errorf("got %v", err)
	}
}
