// Rates measures how fast one goroutine of gohbase goes: rates ZOOKEEPER.
//
// It prints a line for each load, with its name and its rows per second, as Rates.java does.
package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
)

const rows, batch = 50_000, 1_000

var (
	ctx   = context.Background()
	table = []byte("rates")
	value = bytes.Repeat([]byte("v"), 100)
)

func main() {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	create := hrpc.NewCreateTable(ctx, table, map[string]map[string]string{"f": {"VERSIONS": "1"}})
	if err := gohbase.NewAdminClient(os.Args[1]).CreateTable(create); err != nil {
		log.Fatal(err)
	}
	fill(gohbase.NewClient(os.Args[1]))

	// By default it holds each call for 20 ms, in case more come to batch it with.
	client := gohbase.NewClient(os.Args[1], gohbase.RpcQueueSize(1))
	fmt.Println("gets", medianRate(func() int {
		return check(must(client.Get(must(hrpc.NewGet(ctx, table, key(rand.N(rows)))))))
	}))
	fmt.Println("scans", medianRate(func() int { return scan(client) }))
	fmt.Println("puts", medianRate(func() int {
		must(client.Put(put(rand.N(rows))))
		return 1
	}))
}

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func key(number int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(number)) }

func put(number int) *hrpc.Mutate {
	return must(hrpc.NewPut(ctx, table, key(number), map[string]map[string][]byte{"f": {"q": value}}))
}

func fill(client gohbase.Client) {
	defer client.Close()
	for first := 0; first < rows; first += batch {
		var puts []hrpc.Call
		for number := range batch {
			puts = append(puts, put(first+number))
		}
		if _, ok := client.SendBatch(ctx, puts); !ok {
			log.Fatal("a batch has failed")
		}
	}
}

func scan(client gohbase.Client) (found int) {
	scanner := client.Scan(must(hrpc.NewScan(ctx, table)))
	for result, err := scanner.Next(); !errors.Is(err, io.EOF); result, err = scanner.Next() {
		found += check(must(result, err))
	}
	if found != rows {
		log.Fatalf("scanned %d rows of %d", found, rows)
	}
	return found
}

// check returns the number of rows, which is one.
func check(result *hrpc.Result) int {
	if len(result.Cells) != 1 || !bytes.Equal(result.Cells[0].Value, value) {
		log.Fatalf("not the value that was written: %v", result)
	}
	return 1
}

// medianRate takes a load that makes one call, and returns how many rows that has read or written.
func medianRate(load func() int) float64 {
	rate := func(period time.Duration) float64 {
		began, done := time.Now(), 0
		for time.Since(began) < period {
			done += load()
		}
		return float64(done) / time.Since(began).Seconds()
	}
	rate(8 * time.Second)
	rates := []float64{rate(time.Second), rate(time.Second), rate(time.Second)}
	slices.Sort(rates)
	return rates[1]
}
