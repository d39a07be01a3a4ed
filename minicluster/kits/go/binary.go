package minicluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// version is that of the workspace. The kit refuses a binary of any other.
const version = "0.1.0"

var findBinary = sync.OnceValues(func() (string, error) { return checked(binaryPath()) })

// binaryPath looks in MINICLUSTER_BIN, and then in this module if it is a built package. Failing
// those, it leaves the search to the PATH.
func binaryPath() string {
	if chosen := os.Getenv("MINICLUSTER_BIN"); chosen != "" {
		return chosen
	}
	_, source, _, _ := runtime.Caller(0)
	own := filepath.Join(filepath.Dir(source), "bin", runtime.GOOS+"-"+runtime.GOARCH, "minicluster")
	if path, err := exec.LookPath(own); err == nil {
		return path
	}
	return "minicluster"
}

func checked(binary string) (string, error) {
	printed, err := exec.Command(binary, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("%w; put minicluster on the PATH, or its path in MINICLUSTER_BIN", err)
	}
	if actual, wanted := strings.TrimSpace(string(printed)), "minicluster "+version; actual != wanted {
		return "", fmt.Errorf("%s is %q, and this kit needs %q", binary, actual, wanted)
	}
	return binary, nil
}
