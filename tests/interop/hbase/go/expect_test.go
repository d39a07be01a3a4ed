package hbase

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

// patience is how long any one wait may take. Only a failing test waits this long.
const patience = 30 * time.Second

// must unwraps what gohbase's constructors return. They fail only if the test misuses an option.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got: %#v\nwant: %#v", got, want)
	}
}

// isException reports whether err is the Java exception with this simple name. gohbase has no types
// for them: it puts the class's name before a colon.
func isException(err error, class string) bool {
	return err != nil && strings.Contains(err.Error(), "."+class+":")
}

func throws(t *testing.T, err error, class string) {
	t.Helper()
	if !isException(err, class) {
		t.Errorf("got %v, want a %s", err, class)
	}
}

// refuses expects an exception that names the feature, and that no client retries.
func refuses(t *testing.T, err error, feature string) {
	t.Helper()
	throws(t, err, "DoNotRetryIOException")
	if err != nil && !strings.Contains(err.Error(), feature) {
		t.Errorf("%q does not name %s", err, feature)
	}
}

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v until %s", patience, what)
		}
	}
}
