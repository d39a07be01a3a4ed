package hbase

import (
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"
)

type (
	option = func(hrpc.Call) error
	// schema is each family's attributes. gohbase's default is three versions, kept forever.
	schema = map[string]map[string]string
)

var twoFamilies = schema{"f": nil, "g": nil}

// table makes gohbase's calls with cells written as text, such as "f:a=1 g:b=2". Its methods fail
// the test on an error, so a test that expects one makes the call itself.
type table struct {
	connection
	name string
}

// newTable creates a table with a name of its own, since the reference is shared.
func (c connection) newTable(families schema, splits ...string) table {
	c.t.Helper()
	tb := table{c, "go_" + rand.Text()[:10]}
	succeeds(c.t, tb.create(families, splits...))
	if reference != "" {
		c.t.Cleanup(func() {
			// These fail if the test has done the same already.
			tb.disable()
			tb.drop()
		})
	}
	return tb
}

// in is the same table for a subtest.
func (tb table) in(t *testing.T) table {
	tb.t = t
	return tb
}

// through is the same table, seen by a new client.
func (tb table) through(options ...gohbase.Option) table {
	return table{dial(tb.t, tb.zooKeeper, options...), tb.name}
}

func (tb table) create(families schema, splits ...string) error {
	var keys [][]byte
	for _, split := range splits {
		keys = append(keys, []byte(split))
	}
	call := hrpc.NewCreateTable(tb.ctx, []byte(tb.name), families, hrpc.SplitKeys(keys))
	return tb.admin.CreateTable(call)
}

func (tb table) disable() error {
	return tb.admin.DisableTable(hrpc.NewDisableTable(tb.ctx, []byte(tb.name)))
}

func (tb table) enable() error {
	return tb.admin.EnableTable(hrpc.NewEnableTable(tb.ctx, []byte(tb.name)))
}

func (tb table) drop() error {
	return tb.admin.DeleteTable(hrpc.NewDeleteTable(tb.ctx, []byte(tb.name)))
}

func (tb table) newPut(row, cells string, options ...option) *hrpc.Mutate {
	return must(hrpc.NewPutStr(tb.ctx, tb.name, row, parse(cells), options...))
}

func (tb table) newDelete(row, columns string, options ...option) *hrpc.Mutate {
	return must(hrpc.NewDelStr(tb.ctx, tb.name, row, parse(columns), options...))
}

func (tb table) newAppend(row, cells string, options ...option) *hrpc.Mutate {
	return must(hrpc.NewAppStr(tb.ctx, tb.name, row, parse(cells), options...))
}

// newIncrement adds to the column f:n.
func (tb table) newIncrement(row string, amount int64, options ...option) *hrpc.Mutate {
	return must(hrpc.NewIncStrSingle(tb.ctx, tb.name, row, "f", "n", amount, options...))
}

func (tb table) newGet(row string, options ...option) *hrpc.Get {
	return must(hrpc.NewGetStr(tb.ctx, tb.name, row, options...))
}

func (tb table) newScanner(start, stop string, options ...option) hrpc.Scanner {
	return tb.client.Scan(must(hrpc.NewScanRangeStr(tb.ctx, tb.name, start, stop, options...)))
}

func (tb table) put(row, cells string, options ...option) {
	tb.t.Helper()
	_, err := tb.client.Put(tb.newPut(row, cells, options...))
	succeeds(tb.t, err)
}

// fill puts the same cells in each of the rows.
func (tb table) fill(cells string, rows ...string) {
	tb.t.Helper()
	succeeds(tb.t, tb.putAll(cells, rows))
}

func (tb table) putAll(cells string, rows []string) error {
	var batch []hrpc.Call
	for _, row := range rows {
		batch = append(batch, tb.newPut(row, cells))
	}
	results, _ := tb.client.SendBatch(tb.ctx, batch)
	for i, result := range results {
		if result.Error != nil {
			return fmt.Errorf("row %s: %w", rows[i], result.Error)
		}
	}
	return nil
}

func (tb table) delete(row, columns string, options ...option) {
	tb.t.Helper()
	_, err := tb.client.Delete(tb.newDelete(row, columns, options...))
	succeeds(tb.t, err)
}

func (tb table) result(row string, options ...option) *hrpc.Result {
	tb.t.Helper()
	result, err := tb.client.Get(tb.newGet(row, options...))
	succeeds(tb.t, err)
	return result
}

func (tb table) get(row string, options ...option) string {
	tb.t.Helper()
	return format(tb.result(row, options...))
}

func (tb table) scan(start, stop string, options ...option) []*hrpc.Result {
	tb.t.Helper()
	results, err := drain(tb.newScanner(start, stop, options...))
	succeeds(tb.t, err)
	return results
}

// drain returns the whole results that come before the end or an error.
func drain(scanner hrpc.Scanner) (results []*hrpc.Result, err error) {
	for {
		result, err := scanner.Next()
		if err == io.EOF {
			return results, nil
		} else if err != nil {
			return results, err
		}
		results = append(results, result)
	}
}

func at(timestamp uint64) option {
	return hrpc.TimestampUint64(timestamp)
}

// parse reads "f:a=1 f:b g". A delete names its columns without values, or just their families.
func parse(cells string) map[string]map[string][]byte {
	families := map[string]map[string][]byte{}
	for _, cell := range strings.Fields(cells) {
		column, value, _ := strings.Cut(cell, "=")
		family, qualifier, hasQualifier := strings.Cut(column, ":")
		if !hasQualifier {
			families[family] = nil
			continue
		}
		if families[family] == nil {
			families[family] = map[string][]byte{}
		}
		families[family][qualifier] = []byte(value)
	}
	return families
}

// format writes a result's cells as parse reads them, in the order in which they came.
func format(result *hrpc.Result) string {
	var cells []string
	for _, cell := range result.Cells {
		cells = append(cells, fmt.Sprintf("%s:%s=%s", cell.Family, cell.Qualifier, cell.Value))
	}
	return strings.Join(cells, " ")
}

func rowOf(result *hrpc.Result) string {
	return string(result.Cells[0].Row)
}

// rowsOf writes the results as "a b".
func rowsOf(results []*hrpc.Result) string {
	var rows []string
	for _, result := range results {
		rows = append(rows, rowOf(result))
	}
	return strings.Join(rows, " ")
}

// contentsOf writes the results as "a[f:x=1] b[f:x=2 g:y=3]".
func contentsOf(results []*hrpc.Result) string {
	var rows []string
	for _, result := range results {
		rows = append(rows, fmt.Sprintf("%s[%s]", rowOf(result), format(result)))
	}
	return strings.Join(rows, " ")
}
