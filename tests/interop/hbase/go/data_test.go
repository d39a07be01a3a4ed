package hbase

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
)

var allVersions = hrpc.MaxVersions(100)

// bothWays runs a check twice on one table. gohbase wraps each get and mutation in a Multi call,
// unless its queue is turned off: then it makes Get and Mutate calls.
func bothWays(t *testing.T, families schema, check func(t *testing.T, tb table, row string)) {
	tb := connect(t).newTable(families)
	t.Run("batched", func(t *testing.T) { check(t, tb.in(t), "batched") })
	t.Run("single", func(t *testing.T) {
		check(t, tb.in(t).through(gohbase.RpcQueueSize(1)), "single")
	})
}

func TestGetReturnsTheChosenColumnsInOrder(t *testing.T) {
	bothWays(t, twoFamilies, func(t *testing.T, tb table, row string) {
		equal(t, tb.get(row), "")
		tb.put(row, "g:a=4 f:c=3 f:b= f:a=1 f:=0")

		equal(t, tb.get(row), "f:=0 f:a=1 f:b= f:c=3 g:a=4")
		equal(t, tb.get(row, hrpc.Families(map[string][]string{"g": nil})), "g:a=4")
		equal(t, tb.get(row, hrpc.Families(map[string][]string{"f": {"c", "a", "z"}})), "f:a=1 f:c=3")
		equal(t, tb.get(row, hrpc.MaxResultsPerColumnFamily(1)), "f:=0 g:a=4")
		equal(t, tb.get(row, hrpc.MaxResultsPerColumnFamily(2), hrpc.ResultOffset(1)), "f:a=1 f:b=")
	})
}

func TestGetCanAskOnlyWhetherARowExists(t *testing.T) {
	bothWays(t, twoFamilies, func(t *testing.T, tb table, row string) {
		tb.put(row, "f:a=1")
		for row, exists := range map[string]bool{row: true, "absent": false} {
			get := tb.newGet(row)
			get.ExistsOnly()
			result, err := tb.client.Get(get)
			succeeds(t, err)
			equal(t, result.Exists, &exists)
			equal(t, format(result), "")
		}
	})
}

func TestPutIsStampedWithTheServersTime(t *testing.T) {
	bothWays(t, twoFamilies, func(t *testing.T, tb table, row string) {
		before := time.Now().UnixMilli()
		tb.put(row, "f:a=1")
		stamp := int64(*tb.result(row).Cells[0].Timestamp)
		if after := time.Now().UnixMilli(); stamp < before || after < stamp {
			t.Errorf("a put between %d and %d is stamped %d", before, after, stamp)
		}
	})
}

func TestPutIsAcceptedAtEveryDurability(t *testing.T) {
	bothWays(t, twoFamilies, func(t *testing.T, tb table, row string) {
		for level := hrpc.UseDefault; level <= hrpc.FsyncWal; level++ {
			tb.put(row, fmt.Sprintf("f:%d=v", level), hrpc.Durability(level))
		}
		equal(t, tb.get(row), "f:0=v f:1=v f:2=v f:3=v f:4=v")
	})
}

func TestUndeclaredFamilyIsRefused(t *testing.T) {
	bothWays(t, twoFamilies, func(t *testing.T, tb table, row string) {
		_, err := tb.client.Put(tb.newPut(row, "f:a=1 nope:a=1"))
		throws(t, err, "NoSuchColumnFamilyException")
		_, err = tb.client.Get(tb.newGet(row, hrpc.Families(map[string][]string{"nope": nil})))
		throws(t, err, "NoSuchColumnFamilyException")
		equal(t, tb.get(row), "")
	})
}

func TestVersionsAndTimeRanges(t *testing.T) {
	families := schema{"f": {"VERSIONS": "3"}, "g": {"VERSIONS": "1"}}
	bothWays(t, families, func(t *testing.T, tb table, row string) {
		for _, stamp := range []uint64{20, 40, 10, 30} {
			tb.put(row, fmt.Sprintf("f:a=%d g:a=%[1]d", stamp), at(stamp))
		}
		onlyF := hrpc.Families(map[string][]string{"f": nil})

		equal(t, tb.get(row), "f:a=40 g:a=40")
		equal(t, *tb.result(row).Cells[0].Timestamp, 40)
		equal(t, tb.get(row, hrpc.MaxVersions(2)), "f:a=40 f:a=30 g:a=40")
		equal(t, tb.get(row, allVersions), "f:a=40 f:a=30 f:a=20 g:a=40")
		equal(t, tb.get(row, onlyF, hrpc.TimeRangeUint64(20, 40)), "f:a=30")
		equal(t, tb.get(row, onlyF, hrpc.TimeRangeUint64(20, 40), allVersions), "f:a=30 f:a=20")
		equal(t, tb.get(row, hrpc.TimeRangeUint64(41, 50)), "")

		tb.put(row, "f:a=again", at(40))
		equal(t, tb.get(row, onlyF, allVersions), "f:a=again f:a=30 f:a=20")
	})
}

func TestEachKindOfDeleteHidesItsCells(t *testing.T) {
	const a, b, g = "f:a=3 f:a=2 f:a=1", "f:b=3 f:b=2 f:b=1", "g:a=3 g:a=2 g:a=1"
	one := hrpc.DeleteOneVersion()
	kinds := []struct {
		name, columns string
		options       []option
		left          string
	}{
		{"row", "", nil, ""},
		{"row up to a time", "", []option{at(2)}, "f:a=3 f:b=3 g:a=3"},
		{"family", "f", nil, g},
		{"family up to a time", "f", []option{at(2)}, "f:a=3 f:b=3 " + g},
		{"family at a time", "f", []option{one, at(2)}, "f:a=3 f:a=1 f:b=3 f:b=1 " + g},
		{"column", "f:a", nil, b + " " + g},
		{"column up to a time", "f:a", []option{at(2)}, "f:a=3 " + b + " " + g},
		{"column at a time", "f:a", []option{one, at(2)}, "f:a=3 f:a=1 " + b + " " + g},
		{"newest version", "f:b", []option{one}, a + " f:b=2 f:b=1 " + g},
		{"column and family", "f:b g", nil, a},
	}
	bothWays(t, twoFamilies, func(t *testing.T, tb table, prefix string) {
		for _, kind := range kinds {
			t.Run(kind.name, func(t *testing.T) {
				tb, row := tb.in(t), prefix+kind.name
				for stamp := uint64(1); stamp <= 3; stamp++ {
					tb.put(row, fmt.Sprintf("f:a=%d f:b=%[1]d g:a=%[1]d", stamp), at(stamp))
				}
				tb.delete(row, kind.columns, kind.options...)
				equal(t, tb.get(row, allVersions), kind.left)
			})
		}
	})
}

func TestDeleteHidesALaterPutWithAnOlderTimestamp(t *testing.T) {
	bothWays(t, twoFamilies, func(t *testing.T, tb table, row string) {
		tb.delete(row, "f:a", at(20))
		tb.put(row, "f:a=older", at(20))
		tb.put(row, "f:a=newer", at(21))
		equal(t, tb.get(row, allVersions), "f:a=newer")
	})
}

func TestFamilyTTLHidesOldCellsButKeepsMinVersions(t *testing.T) {
	families := schema{"f": {"TTL": "3600"}, "g": {"TTL": "3600", "MIN_VERSIONS": "1"}}
	bothWays(t, families, func(t *testing.T, tb table, row string) {
		tb.put(row, "f:old=3h g:old=3h", ago(3*time.Hour))
		tb.put(row, "f:old=2h g:old=2h", ago(2*time.Hour))
		tb.put(row, "f:young=30m", ago(30*time.Minute))
		equal(t, tb.get(row, allVersions), "f:young=30m g:old=2h")
	})
}

func TestCellTTLCountsFromTheTimestampAndOnlyShortensLife(t *testing.T) {
	bothWays(t, schema{"f": {"TTL": "3600"}}, func(t *testing.T, tb table, row string) {
		tb.put(row, "f:alive=v", ago(10*time.Minute), hrpc.TTL(30*time.Minute))
		tb.put(row, "f:expired=v", ago(10*time.Minute), hrpc.TTL(5*time.Minute))
		tb.put(row, "f:outlived=v", ago(2*time.Hour), hrpc.TTL(24*time.Hour))
		equal(t, tb.get(row), "f:alive=v")

		tb.put(row, "f:brief=v", hrpc.TTL(200*time.Millisecond))
		waitUntil(t, "the brief cell expires", func() bool { return tb.get(row) == "f:alive=v" })
	})
}

func ago(age time.Duration) option {
	return hrpc.Timestamp(time.Now().Add(-age))
}

func TestAppendReturnsTheWholeValues(t *testing.T) {
	bothWays(t, twoFamilies, func(t *testing.T, tb table, row string) {
		tb.put(row, "f:a=mini f:other=v")
		result, err := tb.client.Append(tb.newAppend(row, "f:a=cluster g:new=x"))
		succeeds(t, err)
		equal(t, format(result), "f:a=minicluster g:new=x")
		equal(t, tb.get(row), "f:a=minicluster f:other=v g:new=x")
	})
}

func TestIncrementCountsInEightBytes(t *testing.T) {
	bothWays(t, twoFamilies, func(t *testing.T, tb table, row string) {
		for _, step := range []struct{ amount, sum int64 }{{5, 5}, {0, 5}, {-7, -2}, {260, 258}} {
			sum, err := tb.client.Increment(tb.newIncrement(row, step.amount))
			succeeds(t, err)
			equal(t, sum, step.sum)
		}
		equal(t, tb.result(row).Cells[0].Value, binary.BigEndian.AppendUint64(nil, 258))

		tb.put(row+" of text", "f:n=12")
		_, err := tb.client.Increment(tb.newIncrement(row+" of text", 1))
		throws(t, err, "DoNotRetryIOException")
		equal(t, tb.get(row+" of text"), "f:n=12")
	})
}

func TestConcurrentIncrementsEachGetTheirOwnSum(t *testing.T) {
	bothWays(t, twoFamilies, func(t *testing.T, tb table, row string) {
		sums, want := make([]int64, 50), make([]int64, 50)
		var group sync.WaitGroup
		for i := range sums {
			want[i] = int64(i + 1)
			group.Go(func() {
				var err error
				if sums[i], err = tb.client.Increment(tb.newIncrement(row, 1)); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		slices.Sort(sums)
		equal(t, sums, want)
	})
}

func TestCheckAndPutWritesOnlyOnAMatch(t *testing.T) {
	tb := connect(t).newTable(twoFamilies)
	putIf := func(expected, cells string) bool {
		isPut, err := tb.client.CheckAndPut(tb.newPut("row", cells), "f", "a", []byte(expected))
		succeeds(t, err)
		return isPut
	}
	equal(t, putIf("1", "g:absent=v"), false)
	equal(t, putIf("", "f:a=1"), true)
	equal(t, putIf("", "g:present=v"), false)
	equal(t, putIf("2", "g:different=v"), false)
	equal(t, putIf("1", "f:a=2 g:same=v"), true)
	equal(t, tb.get("row"), "f:a=2 g:same=v")
}

func TestOneOfManyRacingCheckAndPutsWins(t *testing.T) {
	tb := connect(t).newTable(twoFamilies)
	winners := make(chan string, 20)
	var group sync.WaitGroup
	for i := range cap(winners) {
		group.Go(func() {
			cell := "f:owner=" + strconv.Itoa(i)
			if won, err := tb.client.CheckAndPut(tb.newPut("row", cell), "f", "owner", nil); err != nil {
				t.Error(err)
			} else if won {
				winners <- cell
			}
		})
	}
	group.Wait()
	close(winners)
	equal(t, len(winners), 1)
	equal(t, tb.get("row"), <-winners)
}

func TestBatchAnswersEachCallAcrossRegions(t *testing.T) {
	tb := connect(t).newTable(twoFamilies, "h", "p")
	tb.fill("f:a=old", "b", "i", "q", "r")

	results, allOK := tb.client.SendBatch(tb.ctx, []hrpc.Call{
		tb.newPut("z", "f:a=new"),
		tb.newGet("b"),
		tb.newAppend("i", "f:a=er"),
		tb.newGet("j"),
		tb.newDelete("q", ""),
		tb.newIncrement("c", 'A'),
		tb.newGet("r"),
	})
	if !allOK {
		t.Fatal(results)
	}
	var answers []string
	for _, result := range results {
		message := result.Msg.(interface{ GetResult() *pb.Result })
		answers = append(answers, format(hrpc.ToLocalResult(message.GetResult())))
	}
	const counter = "f:n=\x00\x00\x00\x00\x00\x00\x00A"
	equal(t, answers, []string{"", "f:a=old", "f:a=older", "", "", counter, "f:a=old"})
	equal(t, contentsOf(tb.scan("", "")),
		"b[f:a=old] c["+counter+"] i[f:a=older] r[f:a=old] z[f:a=new]")
}

func TestBadCallInABatchFailsAlone(t *testing.T) {
	tb := connect(t).newTable(twoFamilies)
	results, _ := tb.client.SendBatch(tb.ctx, []hrpc.Call{
		tb.newPut("a", "f:x=1"),
		tb.newPut("b", "nope:x=2 nope:y=2"),
		tb.newPut("c", "f:x=3"),
	})
	succeeds(t, results[0].Error)
	throws(t, results[1].Error, "NoSuchColumnFamilyException")
	succeeds(t, results[2].Error)
	equal(t, contentsOf(tb.scan("", "")), "a[f:x=1] c[f:x=3]")
}

func TestSnappyCellBlocksCarryTheSameCells(t *testing.T) {
	plain := connect(t).newTable(twoFamilies)
	snappy := plain.through(gohbase.CompressionCodec("snappy"))
	// The large ones each take several of the codec's chunks.
	noise := make([]byte, 600_000)
	rand.NewChaCha8([32]byte{}).Read(noise)
	values := map[string][]byte{
		"small":      []byte("v"),
		"repetitive": bytes.Repeat([]byte("minicluster"), 60_000),
		"noise":      noise,
	}
	for row, value := range values {
		cells := map[string]map[string][]byte{"f": {"a": value}}
		_, err := snappy.client.Put(must(hrpc.NewPutStr(snappy.ctx, snappy.name, row, cells)))
		succeeds(t, err)
	}

	results := slices.Concat(plain.scan("", ""), snappy.scan("", ""))
	results = append(results, snappy.result("noise"), snappy.result("small", hrpc.SkipBatch()))
	equal(t, rowsOf(results), "noise repetitive small noise repetitive small noise small")
	for i, result := range results {
		if !bytes.Equal(result.Cells[0].Value, values[rowOf(result)]) {
			t.Errorf("result %d, of the row %s, has another value", i, rowOf(result))
		}
	}
	equal(t, snappy.get("absent"), "")
}

// gohbase gathers these into one call, and cannot retry a part of that.
func TestConcurrentGetsOfALargeRowAllSucceed(t *testing.T) {
	const size = 2 << 20
	tb := connect(t).newTable(twoFamilies)
	tb.put("large", "f:q="+string(bytes.Repeat([]byte("x"), size)))
	var gets sync.WaitGroup
	for range 64 {
		gets.Go(func() {
			result, err := tb.client.Get(tb.newGet("large"))
			if err != nil || len(result.Cells[0].Value) != size {
				t.Errorf("a get failed or was cut short: %v", err)
			}
		})
	}
	gets.Wait()
}
