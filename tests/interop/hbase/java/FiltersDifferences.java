import static org.apache.hadoop.hbase.CompareOperator.EQUAL;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.ByteArrayComparable;
import org.apache.hadoop.hbase.filter.ColumnPaginationFilter;
import org.apache.hadoop.hbase.filter.ColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter.RowRange;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.filter.RegexStringComparator;
import org.apache.hadoop.hbase.filter.RegexStringComparator.EngineType;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Where minicluster differs from HBase 2.6.4 on purpose. The fuzzy scan would hang a real server. */
class FiltersDifferences extends Checks {
    private Table table;

    @BeforeAll
    void fill() throws IOException {
        table = createTable();
        table.put(Stream.of("a", "b", "c", "d").map(row -> put(row, "f:p=1", "f:q=2", "g:q=3")).toList());
    }

    private List<Result> reversed(Filter filter) throws IOException {
        return results(table, new Scan().setReversed(true).setFilter(filter));
    }

    @Test
    void aReverseScanGetsPastTheRowThatAFuzzyHintNames() throws IOException {
        assertEquals("b", rows(reversed(Filters.fuzzy("b"))));
    }

    @Test
    void aReverseScanFindsAPrefixThatEndsWithTheGreatestByte() throws IOException {
        Table other = createTable();
        other.put(List.of(put("a\\xFF", "f:q=1"), put("c", "f:q=1")));
        Scan scan = new Scan().setReversed(true).setFilter(new PrefixFilter(bytes("a\\xFF")));
        assertEquals("a\\xFF", rows(other, scan));
    }

    @Test
    void anEmptyQualifierIsOneColumn() throws IOException {
        Table other = createTable();
        other.put(put("r", "f:@2=new", "f:@1=old", "f:q@1=next"));
        Get second = new Get(bytes("r")).setFilter(new ColumnPaginationFilter(1, 1));
        assertEquals("f:q=next", values(other.get(second)));
    }

    @Test
    void aReverseScanFindsTheColumnsOfAlternatives() throws IOException {
        Filter filter = Filters.any(new ColumnPrefixFilter(Q), new ColumnPrefixFilter(bytes("z")));
        assertEquals("f:q=2 g:q=3", values(reversed(filter).get(0)));
    }

    @Test
    void aReverseScanFindsTheRangesBeforeAnOpenOne() throws IOException {
        Filter filter = Filters.ranges(new RowRange("a", true, "b", false), new RowRange("d", true, "", false));
        assertEquals("d a", rows(reversed(filter)));
    }

    @Test
    void aReverseScanNeedNotTurnOffLoadingOnDemand() throws IOException {
        Filter filter = Filters.required(new SingleColumnValueFilter(F, Q, EQUAL, bytes("2")));
        assertEquals("d c b a", rows(reversed(filter)));
    }

    @Test
    void aRegexThatWouldMatchDifferentlyIsRefused() {
        assertRefused("look-ahead", new RegexStringComparator("^(?!a)"));
        assertRefused("back reference", new RegexStringComparator("(a)\\1"));
        assertRefused("JONI", new RegexStringComparator("a", EngineType.JONI));
    }

    private void assertRefused(String name, ByteArrayComparable comparator) {
        Scan scan = new Scan().setFilter(new RowFilter(EQUAL, comparator));
        String message = assertThrows(DoNotRetryIOException.class, () -> results(table, scan)).getMessage();
        assertTrue(message.contains("does not support") && message.contains(name), message);
    }
}
