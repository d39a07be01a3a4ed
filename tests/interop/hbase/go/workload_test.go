package hbase

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsuna/gohbase/hrpc"
)

const (
	// prefixes start the rows, so that each round of a writer visits every region.
	prefixes = "agmsy"
	rowCells = "f:a=1 g:b=2"
	// The scans stay between these rows.
	firstRow, lastRow = "a", "z"
	// counter is a row of the first region, outside the scans.
	counter = "0"
	// pace is a writer's rest between rounds, without which the table would outgrow the scans.
	pace = 50 * time.Millisecond
)

// workload writes and scans a table until it is stopped. Any error fails the test, but for the
// lost scanner that gohbase leaves to its caller.
//
// Its workers share a client, and so a cache of locations. One that only read could stay with a
// zombie, whose answers may be stale.
type workload struct {
	table
	rounds    []*atomic.Int64 // by worker
	isStopped atomic.Bool
	workers   sync.WaitGroup
	count     int64 // what the last increment returned

	mutex        sync.Mutex
	acknowledged []string
}

func startWorkload(tb table) *workload {
	w := &workload{table: tb}
	tb.t.Cleanup(w.stop)
	w.repeatWrite("put", func(rows []string) error { return w.putEach(rows) })
	w.repeatWrite("single", func(rows []string) error { return w.putEach(rows, hrpc.SkipBatch()) })
	w.repeatWrite("batch", func(rows []string) error { return w.putAll(rowCells, rows) })
	// It adds no rows and needs no rest, so a fault is likely to catch one in flight.
	w.repeat("increment", func(int) error { return w.increment() })
	w.repeat("scan", func(int) error { return w.startScan(forward).finish() })
	w.repeat("reverse scan", func(int) error { return w.startScan(backward).finish() })
	return w
}

func (w *workload) repeatWrite(name string, write func(rows []string) error) {
	w.repeat(name, func(round int) error {
		time.Sleep(pace)
		var rows []string
		for _, prefix := range prefixes {
			rows = append(rows, fmt.Sprintf("%c%05d%s", prefix, round, name))
		}
		if err := write(rows); err != nil {
			return err
		}
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.acknowledged = append(w.acknowledged, rows...)
		return nil
	})
}

func (w *workload) repeat(name string, step func(round int) error) {
	rounds := new(atomic.Int64)
	w.rounds = append(w.rounds, rounds)
	w.workers.Go(func() {
		for round := 0; !w.isStopped.Load(); round++ {
			if err := step(round); err != nil {
				w.t.Errorf("%s: %v", name, err)
				return
			}
			rounds.Add(1)
		}
	})
}

// advance waits until each worker has done a whole new round.
func (w *workload) advance() {
	w.t.Helper()
	var goals []int64
	for _, rounds := range w.rounds {
		// The round that is under way does not count.
		goals = append(goals, rounds.Load()+2)
	}
	for i, rounds := range w.rounds {
		waitUntil(w.t, fmt.Sprint("worker ", i, " advances"), func() bool {
			if w.t.Failed() {
				w.t.FailNow()
			}
			return rounds.Load() >= goals[i]
		})
	}
}

func (w *workload) stop() {
	w.isStopped.Store(true)
	w.workers.Wait()
}

// verify stops the workers, and has a new client find exactly what was acknowledged.
func (w *workload) verify() {
	w.t.Helper()
	w.stop()
	fresh := w.through()
	results := fresh.scan(firstRow, lastRow)
	succeeds(w.t, check(results, w.acknowledged))
	equal(w.t, len(results), len(w.acknowledged))
	count, err := fresh.client.Increment(fresh.newIncrement(counter, 0))
	succeeds(w.t, err)
	equal(w.t, count, w.count)
	w.t.Logf("%d rows and a count of %d", len(results), count)
}

func (w *workload) putEach(rows []string, options ...option) error {
	for _, row := range rows {
		if _, err := w.client.Put(w.newPut(row, rowCells, options...)); err != nil {
			return fmt.Errorf("row %s: %w", row, err)
		}
	}
	return nil
}

// increment allows the count to jump: gohbase sends no nonces, so a retry may apply twice.
func (w *workload) increment() error {
	count, err := w.client.Increment(w.newIncrement(counter, 1, hrpc.SkipBatch()))
	if err != nil {
		return err
	}
	if count <= w.count {
		return fmt.Errorf("the count went from %d to %d", w.count, count)
	}
	w.count = count
	return nil
}

type direction bool

const forward, backward direction = false, true

// fullScan is a scan of the whole table that has to find what was acknowledged before it began.
type fullScan struct {
	table
	direction direction
	expected  []string
	scanner   hrpc.Scanner
	results   []*hrpc.Result
}

func (w *workload) startScan(direction direction) *fullScan {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	s := &fullScan{table: w.table, direction: direction, expected: slices.Clone(w.acknowledged)}
	s.reopen()
	return s
}

// reopen starts a scanner at the last row read, if any, which is read again.
func (s *fullScan) reopen() {
	// Several calls a region keep scanners open, for the faults to hit.
	options := []option{hrpc.NumberOfRows(uint32(len(s.expected)/20 + 1))}
	start, stop := firstRow, lastRow
	if s.direction == backward {
		start, stop, options = stop, start, append(options, hrpc.Reversed())
	}
	if last := len(s.results) - 1; last >= 0 {
		start, s.results = rowOf(s.results[last]), s.results[:last]
	}
	s.scanner = s.newScanner(start, stop, options...)
}

// begin reads one row, which leaves a scanner open on a server.
func (s *fullScan) begin() error {
	result, err := s.scanner.Next()
	s.results = append(s.results, result)
	return err
}

func (s *fullScan) finish() error {
	for {
		results, err := drain(s.scanner)
		s.results = append(s.results, results...)
		if err == nil {
			break
		} else if !isException(err, "UnknownScannerException") {
			return err
		}
		s.reopen()
	}
	if s.direction == backward {
		slices.Reverse(s.results)
	}
	return check(s.results, s.expected)
}

// check wants whole rows in ascending order, each once, with all the expected ones among them.
func check(results []*hrpc.Result, expected []string) error {
	var rows []string
	for i, result := range results {
		rows = append(rows, rowOf(result))
		if i > 0 && rows[i] <= rows[i-1] {
			return fmt.Errorf("the row %s follows %s", rows[i], rows[i-1])
		}
		if cells := format(result); cells != rowCells {
			return fmt.Errorf("the row %s has %s", rows[i], cells)
		}
	}
	for _, row := range expected {
		if _, isFound := slices.BinarySearch(rows, row); !isFound {
			return fmt.Errorf("the acknowledged row %s is missing", row)
		}
	}
	return nil
}
