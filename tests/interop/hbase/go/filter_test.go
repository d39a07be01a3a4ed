package hbase

import (
	"encoding/binary"
	"testing"

	"github.com/tsuna/gohbase/filter"
	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/pb"
)

func operand(value string) *filter.ByteArrayComparable {
	return filter.NewByteArrayComparable([]byte(value))
}

func exactly(value string) filter.Comparator {
	return filter.NewBinaryComparator(operand(value))
}

func valueIs(operator filter.CompareType, comparator filter.Comparator) filter.Filter {
	return filter.NewValueFilter(filter.NewCompareFilter(operator, comparator))
}

func TestFiltersSelectRowsAndCells(t *testing.T) {
	tb := connect(t).newTable(twoFamilies)
	tb.put("a1", "f:name=ada f:age=36 g:city=London", at(1))
	tb.put("a2", "f:name=alan f:age=41", at(2))
	tb.put("b1", "f:name=grace g:city=York", at(3))
	tb.put("c2", "f:nick=ed", at(4))
	const (
		ada   = "a1[f:age=36 f:name=ada g:city=London]"
		alan  = "a2[f:age=41 f:name=alan]"
		grace = "b1[f:name=grace g:city=York]"
		ed    = "c2[f:nick=ed]"
	)
	type b = []byte
	is := filter.NewCompareFilter
	over40 := func(dropIfMissing bool) *filter.SingleColumnValueFilter {
		return filter.NewSingleColumnValueFilter(
			b("f"), b("age"), filter.Greater, exactly("40"), dropIfMissing, true)
	}
	notAlan := valueIs(filter.NotEqual, exactly("alan"))
	names := filter.NewColumnPrefixFilter(b("na"))

	for _, c := range []struct {
		name   string
		filter filter.Filter
		want   string
	}{
		{"Prefix", filter.NewPrefixFilter(b("a")), ada + " " + alan},
		{"Row", filter.NewRowFilter(is(filter.Greater, exactly("b1"))), ed},
		{"InclusiveStop", filter.NewInclusiveStopFilter(b("a2")), ada + " " + alan},
		{"Page", filter.NewPageFilter(1), ada},
		{"RandomRow", filter.NewRandomRowFilter(-1), ""},
		{"MultiRowRange", filter.NewMultiRowRangeFilter([]*filter.RowRange{
			filter.NewRowRange(b("a1"), b("a2"), false, true),
			filter.NewRowRange(b("c"), b("d"), true, false),
		}), alan + " " + ed},
		// In the mask, 1 stands for any byte and 0 for the given one.
		{"FuzzyRow", filter.NewFuzzyRowFilter([]*filter.BytesBytesPair{
			filter.NewBytesBytesPair(b("?2"), b("\x01\x00")),
		}), alan + " " + ed},

		{"Family", filter.NewFamilyFilter(is(filter.Equal, exactly("g"))),
			"a1[g:city=London] b1[g:city=York]"},
		{"Qualifier", filter.NewQualifierFilter(is(filter.LessOrEqual, exactly("age"))),
			"a1[f:age=36] a2[f:age=41]"},
		{"ColumnPrefix", filter.NewColumnPrefixFilter(b("ni")), ed},
		{"MultipleColumnPrefix", filter.NewMultipleColumnPrefixFilter([]b{b("a"), b("ni")}),
			"a1[f:age=36] a2[f:age=41] " + ed},
		{"ColumnRange", filter.NewColumnRangeFilter(b("age"), b("city"), false, true),
			"a1[g:city=London] b1[g:city=York]"},
		{"ColumnPagination", filter.NewColumnPaginationFilter(1, 1, nil),
			"a1[f:name=ada] a2[f:name=alan] b1[g:city=York]"},
		{"FirstKeyOnly", filter.NewFirstKeyOnlyFilter(),
			"a1[f:age=36] a2[f:age=41] b1[f:name=grace] " + ed},
		{"Timestamps", filter.NewTimestampsFilter([]int64{2, 4}), alan + " " + ed},
		{"DependentColumn", filter.NewDependentColumnFilter(
			is(filter.Equal, exactly("York")), b("g"), b("city"), true), "b1[f:name=grace]"},

		{"Value", valueIs(filter.Less, exactly("41")), "a1[f:age=36]"},
		{"Value by prefix", valueIs(filter.Equal, filter.NewBinaryPrefixComparator(operand("al"))),
			"a2[f:name=alan]"},
		{"Value by substring", valueIs(filter.Equal, filter.NewSubstringComparator("LON")),
			"a1[g:city=London]"},
		{"Value by regex",
			valueIs(filter.Equal, filter.NewRegexStringComparator(`^\d1$|rac`, 0, "UTF-8", "JAVA")),
			"a2[f:age=41] b1[f:name=grace]"},
		{"Value by bits",
			valueIs(filter.Equal, filter.NewBitComparator(filter.BitComparatorAND, operand("\x40\x00"))),
			ed},
		{"SingleColumnValue", over40(true), alan},
		{"SingleColumnValue or missing", over40(false), alan + " " + grace + " " + ed},
		{"SingleColumnValueExclude", filter.NewSingleColumnValueExcludeFilter(over40(true)),
			"a2[f:name=alan]"},

		{"Skip", filter.NewSkipFilter(notAlan), ada + " " + grace + " " + ed},
		{"WhileMatch",
			filter.NewWhileMatchFilter(filter.NewRowFilter(is(filter.NotEqual, exactly("a2")))), ada},
		{"all of a list", filter.NewList(filter.MustPassAll, names, notAlan),
			"a1[f:name=ada] b1[f:name=grace]"},
		{"nested lists with KeyOnly", filter.NewList(filter.MustPassAll,
			filter.NewList(filter.MustPassOne,
				filter.NewPrefixFilter(b("c")), valueIs(filter.Equal, exactly("36"))),
			filter.NewKeyOnlyFilter(false),
		), "a1[f:age=] c2[f:nick=]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			equal(t, contentsOf(tb.in(t).scan("", "", hrpc.Filters(c.filter))), c.want)
		})
	}

	equal(t, tb.get("a1", hrpc.Filters(names)), "f:name=ada")
	equal(t, tb.get("a1", hrpc.Filters(over40(true))), "")
	equal(t, tb.get("a1", hrpc.Filters(filter.NewColumnCountGetFilter(1))), "f:age=36")
	equal(t, rowsOf(tb.scan("z", "", hrpc.Reversed(), hrpc.Filters(filter.NewPrefixFilter(b("a"))))),
		"a2 a1")
}

func TestLongComparatorOrdersCountersBySign(t *testing.T) {
	tb := connect(t).newTable(twoFamilies)
	for row, amount := range map[string]int64{"negative": -5, "small": 3, "large": 300} {
		_, err := tb.client.Increment(tb.newIncrement(row, amount))
		succeeds(t, err)
	}
	ten := filter.NewLongComparator(operand(string(binary.BigEndian.AppendUint64(nil, 10))))
	equal(t, rowsOf(tb.scan("", "", hrpc.Filters(valueIs(filter.Less, ten)))), "negative small")
}

// customFilter is a filter whose Java class no server has.
type customFilter string

func (class customFilter) ConstructPBFilter() (*pb.Filter, error) {
	return &pb.Filter{Name: (*string)(&class)}, nil
}

func TestCustomFilterIsRefusedByName(t *testing.T) {
	tb := connect(t).newTable(twoFamilies)
	tb.put("row", "f:a=1")
	custom := hrpc.Filters(customFilter("com.example.OddRows"))

	_, err := drain(tb.newScanner("", "", custom))
	refuses(t, err, "com.example.OddRows")
	_, err = tb.client.Get(tb.newGet("row", custom))
	refuses(t, err, "com.example.OddRows")
}
