// Shapes puts one awkward kind of load on a cluster: shapes SHAPE ZOOKEEPER.
//
// The server is measured by the program that starts this one, as meter.py describes.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
)

var shapes = map[string]func(){
	"wide":       wide,
	"overwrites": overwrites,
	"lock":       lock,
	"abandoned":  abandoned,
	"increments": increments,
	"writers":    writers,
}

var (
	ctx   = context.Background()
	input = bufio.NewReader(os.Stdin)
	admin gohbase.AdminClient
	// By default a client holds each call for 20 ms, in case more come to batch it with.
	client, batching gohbase.Client
)

func main() {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	shape, zookeeper := os.Args[1], os.Args[2]
	admin = gohbase.NewAdminClient(zookeeper)
	client, batching = gohbase.NewClient(zookeeper, gohbase.RpcQueueSize(1)), gohbase.NewClient(zookeeper)
	shapes[shape]()
	fmt.Println("done")
}

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func require(holds bool, what string) {
	if !holds {
		log.Fatalf("wrong result: %s", what)
	}
}

// table has one family, f, which keeps one version. It is created unless it is there.
func table(name string) []byte {
	families := map[string]map[string]string{"f": {"VERSIONS": "1"}}
	err := admin.CreateTable(hrpc.NewCreateTable(ctx, []byte(name), families))
	if err != nil && !strings.Contains(err.Error(), "TableExistsException") {
		log.Fatal(err)
	}
	return []byte(name)
}

func cell(qualifier string, value []byte) map[string]map[string][]byte {
	return map[string]map[string][]byte{"f": {qualifier: value}}
}

// sendAll sends count calls in batches of 1,000.
func sendAll(count int, call func(number int) hrpc.Call) {
	for first := 0; first < count; first += 1000 {
		var calls []hrpc.Call
		for number := first; number < min(first+1000, count); number++ {
			calls = append(calls, call(number))
		}
		_, ok := batching.SendBatch(ctx, calls)
		require(ok, "a batch")
	}
}

// metered has the server measured while load runs. That returns how much it has done.
func metered(name string, load func() int) {
	fmt.Println("begin")
	must(input.ReadString('\n'))
	fmt.Println(load(), name)
	must(input.ReadString('\n'))
}

// repeat makes a call for two seconds, and returns how often it has.
func repeat(call func()) (count int) {
	for began := time.Now(); time.Since(began) < 2*time.Second; count++ {
		call()
	}
	return count
}
