package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/tsuna/gohbase/filter"
	"github.com/tsuna/gohbase/hrpc"
)

type option = func(hrpc.Call) error

var (
	row   = []byte("row")
	value = bytes.Repeat([]byte("v"), 100)
	sizes = []struct {
		name  string
		count int
	}{{"small", 1000}, {"large", 1_000_000}}
)

func numbered(number int) string { return fmt.Sprintf("%07d", number) }

func meterGet(name string, table []byte, cells int, choice option) {
	metered(name, func() int {
		return repeat(func() {
			require(len(must(client.Get(must(hrpc.NewGet(ctx, table, row, choice)))).Cells) == cells, name)
		})
	})
}

// wide reads a few columns of one row, and then scans the larger row in parts.
func wide() {
	var name []byte
	for _, size := range sizes {
		name = table(size.name)
		for first := 0; first < size.count; first += 1000 {
			columns := map[string][]byte{}
			for number := range 1000 {
				columns[numbered(first+number)] = value
			}
			must(client.Put(must(hrpc.NewPut(ctx, name, row, map[string]map[string][]byte{"f": columns}))))
		}
		metered(size.name+" `exists`", func() int {
			return repeat(func() {
				get := must(hrpc.NewGet(ctx, name, row))
				get.ExistsOnly()
				require(*must(client.Get(get)).Exists, "exists")
			})
		})
		from, to := []byte(numbered(size.count/2)), []byte(numbered(size.count/2+10))
		for _, get := range []struct {
			name   string
			cells  int
			choice option
		}{
			{"`FirstKeyOnlyFilter`", 1, hrpc.Filters(filter.NewFirstKeyOnlyFilter())},
			{"Column pagination", 10, hrpc.Filters(filter.NewColumnPaginationFilter(10, 0, from))},
			{"Column prefix", 10, hrpc.Filters(filter.NewColumnPrefixFilter(from[:6]))},
			{"Column range", 10, hrpc.Filters(filter.NewColumnRangeFilter(from, to, true, false))},
			{"A limit per family", 10, hrpc.MaxResultsPerColumnFamily(10)},
		} {
			meterGet(size.name+" "+get.name, name, get.cells, get.choice)
		}
	}
	metered("scan in parts", func() (cells int) {
		scanner := client.Scan(must(hrpc.NewScan(ctx, name, hrpc.AllowPartialResults())))
		for part, err := scanner.Next(); !errors.Is(err, io.EOF); part, err = scanner.Next() {
			cells += len(must(part, err).Cells)
		}
		require(cells == 1_000_000, "the scan")
		return cells
	})
}

func overwrites() {
	for _, size := range sizes {
		name := table(size.name)
		sendAll(size.count, func(number int) hrpc.Call {
			return must(hrpc.NewPut(ctx, name, row, cell("q", value), hrpc.TimestampUint64(uint64(number+1))))
		})
		meterGet(size.name+" A time range after overwrites", name, 1, hrpc.TimeRangeUint64(1, 1<<40))
	}
}

// lock compares the first thousand of 10,000 cycles with the last.
func lock() {
	name := table("locks")
	cycles := func(count int) int {
		for range count {
			take := must(hrpc.NewPut(ctx, name, row, cell("owner", value)))
			require(must(client.CheckAndPut(take, "f", "owner", nil)), "the lock is free")
			must(client.Delete(must(hrpc.NewDel(ctx, name, row, nil))))
		}
		return count
	}
	metered("small A lock's cycle", func() int { return cycles(1000) })
	cycles(8000)
	metered("large A lock's cycle", func() int { return cycles(1000) })
}

// abandoned takes one row from each scanner, which gohbase fetches with the first 2 MiB.
func abandoned() {
	name, kibibyte := table("rows"), make([]byte, 1024)
	sendAll(10_000, func(number int) hrpc.Call {
		return must(hrpc.NewPut(ctx, name, []byte(numbered(number)), cell("q", kibibyte)))
	})
	metered("scanners", func() int {
		for range 10_000 {
			must(client.Scan(must(hrpc.NewScan(ctx, name))).Next())
		}
		return 10_000
	})
}

// increments sends one batch, which comes to each of 100 counters ten times.
func increments() {
	name := table("counters")
	sendAll(1000, func(number int) hrpc.Call {
		return must(hrpc.NewIncSingle(ctx, name, []byte(numbered(number%100)), "f", "n", 1))
	})
}

func writers() {
	name := table("rows")
	metered("puts", func() int {
		var puts atomic.Int64
		var all sync.WaitGroup
		for range 32 {
			all.Add(1)
			go func() {
				defer all.Done()
				repeat(func() {
					key := []byte(numbered(int(puts.Add(1))))
					must(client.Put(must(hrpc.NewPut(ctx, name, key, cell("q", value)))))
				})
			}()
		}
		all.Wait()
		return int(puts.Load())
	})
}
