package hbase

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsuna/gohbase/filter"
	"github.com/tsuna/gohbase/hrpc"
)

func TestScansKeepToTheirRangeAcrossRegions(t *testing.T) {
	// The region from m to p is empty, and the rows d and p each start one.
	tb := connect(t).newTable(twoFamilies, "d", "m", "p")
	tb.fill("f:a=1", "a", "b", "d", "e", "k", "p", "z")

	for _, rowsPerCall := range []uint32{1, 2, hrpc.DefaultNumberOfRows} {
		t.Run(fmt.Sprint(rowsPerCall, " rows a call"), func(t *testing.T) {
			tb, size := tb.in(t), hrpc.NumberOfRows(rowsPerCall)
			equal(t, rowsOf(tb.scan("", "", size)), "a b d e k p z")
			equal(t, rowsOf(tb.scan("b", "p", size)), "b d e k")
			equal(t, rowsOf(tb.scan("c", "k", size)), "d e")
			equal(t, rowsOf(tb.scan("l", "", size)), "p z")
			equal(t, rowsOf(tb.scan("f", "j", size)), "")
			equal(t, rowsOf(tb.scan("e", "e", size)), "e")

			// gohbase looks for an empty start row in the first region, even in reverse.
			equal(t, rowsOf(tb.scan("\xff", "", size, hrpc.Reversed())), "z p k e d b a")
			equal(t, rowsOf(tb.scan("p", "b", size, hrpc.Reversed())), "p k e d")
			equal(t, rowsOf(tb.scan("o", "d", size, hrpc.Reversed())), "k e")
		})
	}
}

// Region names are joined with commas, so hbase:meta is not in the order of its bytes.
func TestRegionsAreFoundAtAnyBytes(t *testing.T) {
	tb := connect(t).newTable(twoFamilies, "\x00", "a", "a!", "a,", "a,b", "\xff")
	rows := []string{"\x00", "\x01", "a", "a\x00", "a!", "a+", "a,", "a,9", "a,b", "a-", "\xff\xff"}
	for _, row := range rows {
		// A new client has to look each row up.
		tb.through().put(row, "f:a=1", hrpc.SkipBatch())
	}
	equal(t, rowsOf(tb.scan("", "")), strings.Join(rows, " "))
	slices.Reverse(rows)
	equal(t, rowsOf(tb.through().scan(rows[0], "", hrpc.Reversed())), strings.Join(rows, " "))
}

func TestScansChooseColumnsAndVersions(t *testing.T) {
	tb := connect(t).newTable(twoFamilies, "b")
	tb.put("a", "f:x=1 f:y=1 g:x=1", at(1))
	tb.put("a", "f:x=2", at(2))
	tb.put("b", "f:y=3 f:z=3", at(3))
	scan := func(options ...option) string { return contentsOf(tb.scan("", "", options...)) }

	equal(t, scan(), "a[f:x=2 f:y=1 g:x=1] b[f:y=3 f:z=3]")
	equal(t, scan(hrpc.Families(map[string][]string{"g": nil})), "a[g:x=1]")
	equal(t, scan(hrpc.Families(map[string][]string{"f": {"y"}})), "a[f:y=1] b[f:y=3]")
	equal(t, scan(allVersions, hrpc.TimeRangeUint64(1, 3)), "a[f:x=2 f:x=1 f:y=1 g:x=1]")
	equal(t, scan(hrpc.MaxResultsPerColumnFamily(1)), "a[f:x=2 g:x=1] b[f:y=3]")
	equal(t, scan(hrpc.ResultOffset(1)), "a[f:y=1] b[f:z=3]")
	equal(t, contentsOf(tb.scan("b", "", allVersions, hrpc.Reversed())),
		"b[f:y=3 f:z=3] a[f:x=2 f:x=1 f:y=1 g:x=1]")
}

func TestScanThatClosesAtOnceIsLimitedToOneCallsRows(t *testing.T) {
	tb := connect(t).newTable(twoFamilies)
	tb.fill("f:a=1", "a", "b", "c", "d", "e")
	// gohbase asks the closed scanner for more all the same, and must get an empty success.
	equal(t, rowsOf(tb.scan("b", "", hrpc.NumberOfRows(2), hrpc.CloseScanner())), "b c")
}

func TestSizeLimitCutsRowsIntoPartialResults(t *testing.T) {
	tb := connect(t).newTable(twoFamilies, "b")
	tb.fill("f:x=1 f:y=2 g:z=3", "a", "b")
	oneByte := hrpc.MaxResultSize(1)

	parts := tb.scan("", "", oneByte, hrpc.AllowPartialResults())
	equal(t, contentsOf(parts), "a[f:x=1] a[f:y=2] a[g:z=3] b[f:x=1] b[f:y=2] b[g:z=3]")
	for _, part := range parts {
		// A row's last part may have the flag too: the server need not look ahead.
		if cells := format(part); cells != "g:z=3" && !part.Partial {
			t.Errorf("%s of the row %s is not flagged as partial", cells, rowOf(part))
		}
	}

	const cells = "[f:x=1 f:y=2 g:z=3]"
	equal(t, contentsOf(tb.scan("", "", oneByte)), "a"+cells+" b"+cells)
	equal(t, contentsOf(tb.scan("b", "", oneByte, hrpc.Reversed())), "b"+cells+" a"+cells)
}

func TestScanMetricsCountScannedAndFilteredRows(t *testing.T) {
	tb := connect(t).newTable(twoFamilies, "c")
	tb.fill("f:a=keep", "a", "d")
	tb.fill("f:a=drop", "b", "c", "e")
	keep := filter.NewSingleColumnValueFilter(
		[]byte("f"), []byte("a"), filter.Equal, exactly("keep"), true, true)

	scanner := tb.newScanner("", "", hrpc.TrackScanMetrics(), hrpc.Filters(keep))
	results, err := drain(scanner)
	succeeds(t, err)
	equal(t, rowsOf(results), "a d")
	equal(t, scanner.GetScanMetrics()["ROWS_SCANNED"], 5)
	equal(t, scanner.GetScanMetrics()["ROWS_FILTERED"], 3)
}

// Asking whether a scanner is alive would renew it. So two scanners idle side by side, for longer
// each time, until the plain one expires. The other has then idled for at least as long.
func TestSlowScannerExpiresUnlessItIsRenewed(t *testing.T) {
	tb := connect(t, "--scanner-lease=2s").newTable(twoFamilies)
	tb.fill("f:a=1", "a", "b", "c")
	afterFirstRow := func(options ...option) hrpc.Scanner {
		scanner := tb.newScanner("", "", append(options, hrpc.NumberOfRows(1))...)
		_, err := scanner.Next()
		succeeds(t, err)
		return scanner
	}

	for idle := 3 * time.Second; idle < patience; idle *= 2 {
		renewed := afterFirstRow(hrpc.RenewInterval(100 * time.Millisecond))
		plain := afterFirstRow()
		time.Sleep(idle)
		_, expiry := drain(plain)

		rest, err := drain(renewed)
		succeeds(t, err)
		equal(t, rowsOf(rest), "b c")
		if expiry != nil {
			throws(t, expiry, "UnknownScannerException")
			return
		}
	}
	t.Error("the idle scanner never expired")
}
