import static org.apache.hadoop.hbase.CompareOperator.EQUAL;
import static org.apache.hadoop.hbase.CompareOperator.GREATER;
import static org.apache.hadoop.hbase.CompareOperator.GREATER_OR_EQUAL;
import static org.apache.hadoop.hbase.CompareOperator.LESS;
import static org.apache.hadoop.hbase.CompareOperator.LESS_OR_EQUAL;
import static org.apache.hadoop.hbase.CompareOperator.NOT_EQUAL;
import static org.apache.hadoop.hbase.CompareOperator.NO_OP;
import static org.apache.hadoop.hbase.filter.FilterList.Operator.MUST_PASS_ALL;
import static org.apache.hadoop.hbase.filter.FilterList.Operator.MUST_PASS_ONE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.CheckAndMutate;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.ColumnCountGetFilter;
import org.apache.hadoop.hbase.filter.ColumnPaginationFilter;
import org.apache.hadoop.hbase.filter.ColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.ColumnRangeFilter;
import org.apache.hadoop.hbase.filter.ColumnValueFilter;
import org.apache.hadoop.hbase.filter.DependentColumnFilter;
import org.apache.hadoop.hbase.filter.FamilyFilter;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.FilterList;
import org.apache.hadoop.hbase.filter.FirstKeyOnlyFilter;
import org.apache.hadoop.hbase.filter.FirstKeyValueMatchingQualifiersFilter;
import org.apache.hadoop.hbase.filter.FuzzyRowFilter;
import org.apache.hadoop.hbase.filter.InclusiveStopFilter;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter.RowRange;
import org.apache.hadoop.hbase.filter.MultipleColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.PageFilter;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.filter.QualifierFilter;
import org.apache.hadoop.hbase.filter.RandomRowFilter;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueExcludeFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.filter.SkipFilter;
import org.apache.hadoop.hbase.filter.TimestampsFilter;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.filter.WhileMatchFilter;
import org.apache.hadoop.hbase.util.Pair;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Each standard filter, on one small table that no check changes. */
class Filters extends Checks {
    private Table table;

    @BeforeAll
    void fill() throws IOException {
        table = createTable();
        table.put(List.of(
                put("a1", "f:a@3=x", "f:a@2=y", "f:a@1=x", "f:ab@2=yy", "f:c@3=z", "g:a@1=x", "g:d@2=y"),
                put("a2", "f:a@2=y", "f:a@1=x", "g:d@1=x"),
                put("c1", "f:c@1=x"),
                put("c2", "f:a@1=x", "g:d@1=x"),
                put("e1", "g:d@1=z")));
    }

    static BinaryComparator binary(String operand) {
        return new BinaryComparator(bytes(operand));
    }

    /** {@code ?} is any byte. */
    static FuzzyRowFilter fuzzy(String... templates) {
        List<Pair<byte[], byte[]>> keys = new ArrayList<>();
        for (String template : templates) {
            byte[] key = bytes(template);
            byte[] mask = new byte[key.length];
            for (int at = 0; at < key.length; at++) {
                mask[at] = (byte) (key[at] == '?' ? 1 : 0);
            }
            keys.add(new Pair<>(key, mask));
        }
        return new FuzzyRowFilter(keys);
    }

    static MultiRowRangeFilter ranges(RowRange... ranges) {
        return new MultiRowRangeFilter(Arrays.asList(ranges));
    }

    static FilterList all(Filter... members) {
        return new FilterList(MUST_PASS_ALL, members);
    }

    static FilterList any(Filter... members) {
        return new FilterList(MUST_PASS_ONE, members);
    }

    static SingleColumnValueFilter required(SingleColumnValueFilter filter) {
        filter.setFilterIfMissing(true);
        return filter;
    }

    private static SingleColumnValueFilter aIsX() {
        return new SingleColumnValueFilter(F, bytes("a"), EQUAL, bytes("x"));
    }

    private String rows(Filter filter) throws IOException {
        return rows(table, new Scan().setFilter(filter));
    }

    private String reversed(Filter filter) throws IOException {
        return rows(table, new Scan().setReversed(true).setFilter(filter));
    }

    /** What passes of all versions in the first row. */
    private String cells(Filter filter) throws IOException {
        return versions(table.get(new Get(bytes("a1")).readAllVersions().setFilter(filter)));
    }

    @Test
    void rowWithEachOperator() throws IOException {
        assertEquals("a1 a2", rows(new RowFilter(LESS, binary("c1"))));
        assertEquals("a1 a2 c1", rows(new RowFilter(LESS_OR_EQUAL, binary("c1"))));
        assertEquals("c1", rows(new RowFilter(EQUAL, binary("c1"))));
        assertEquals("a1 a2 c2 e1", rows(new RowFilter(NOT_EQUAL, binary("c1"))));
        assertEquals("c1 c2 e1", rows(new RowFilter(GREATER_OR_EQUAL, binary("c1"))));
        assertEquals("c2 e1", rows(new RowFilter(GREATER, binary("c1"))));
        assertEquals("", rows(new RowFilter(NO_OP, binary("c1"))));
    }

    @Test
    void prefix() throws IOException {
        assertEquals("c1 c2", rows(new PrefixFilter(bytes("c"))));
        assertEquals("c2 c1", reversed(new PrefixFilter(bytes("c"))));
        assertEquals("a1 a2 c1 c2 e1", rows(new PrefixFilter(bytes(""))));
        assertEquals("", rows(new PrefixFilter(null)));
    }

    @Test
    void inclusiveStop() throws IOException {
        assertEquals("a1 a2 c1", rows(new InclusiveStopFilter(bytes("c1"))));
        assertEquals("e1 c2 c1", reversed(new InclusiveStopFilter(bytes("c1"))));
    }

    @Test
    void fuzzyRow() throws IOException {
        assertEquals("a2 c2", rows(fuzzy("?2")));
        assertEquals("c2 a2", reversed(fuzzy("?2")));
        assertEquals("a1 c1 c2", rows(fuzzy("c?", "a1")));
    }

    @Test
    void multiRowRange() throws IOException {
        Filter two = ranges(new RowRange("c2", true, "f", false), new RowRange("a1", false, "c1", false));
        assertEquals("a2 c2 e1", rows(two));
        assertEquals("e1 c2 a2", reversed(two));
        assertEquals("a1 e1", rows(ranges(new RowRange("", true, "a1", true), new RowRange("d", true, "", false))));
    }

    @Test
    void pageIsCountedInEachRegion() throws IOException {
        assertEquals("a1 a2", rows(new PageFilter(2)));
        assertEquals("", rows(new PageFilter(0)));
        Table split = createTable("c");
        split.put(Stream.of("a", "b", "c", "d").map(row -> put(row, "f:q=1")).toList());
        assertEquals("a c", rows(split, new Scan().setFilter(new PageFilter(1))));
    }

    @Test
    void randomRow() throws IOException {
        assertEquals("", rows(new RandomRowFilter(0)));
        assertEquals("a1 a2 c1 c2 e1", rows(new RandomRowFilter(1)));
    }

    @Test
    void familyQualifierAndValue() throws IOException {
        assertEquals("g:a@1=x g:d@2=y", cells(new FamilyFilter(EQUAL, binary("g"))));
        assertEquals("f:c@3=z g:d@2=y", cells(new QualifierFilter(GREATER, binary("ab"))));
        assertEquals("f:a@2=y g:d@2=y", cells(new ValueFilter(EQUAL, binary("y"))));
    }

    @Test
    void versionsAreCountedAfterTheFilter() throws IOException {
        Get newest = new Get(bytes("a2")).setFilter(new ValueFilter(EQUAL, binary("x")));
        assertEquals("f:a@1=x g:d@1=x", versions(table.get(newest)));
    }

    @Test
    void columnPrefixes() throws IOException {
        assertEquals("f:ab@2=yy", cells(new ColumnPrefixFilter(bytes("ab"))));
        byte[][] prefixes = {bytes("d"), bytes("ab")};
        assertEquals("f:ab@2=yy g:d@2=y", cells(new MultipleColumnPrefixFilter(prefixes)));
    }

    @Test
    void columnRange() throws IOException {
        assertEquals("f:ab@2=yy f:c@3=z", cells(new ColumnRangeFilter(bytes("a"), false, bytes("c"), true)));
        assertEquals("f:ab@2=yy", cells(new ColumnRangeFilter(bytes("ab"), true, bytes("c"), false)));
        assertEquals("f:c@3=z g:d@2=y", cells(new ColumnRangeFilter(bytes("b"), true, null, false)));
    }

    @Test
    void columnPagination() throws IOException {
        assertEquals("f:c@3=z g:a@1=x", cells(new ColumnPaginationFilter(2, 2)));
        assertEquals("f:c@3=z g:a@1=x", cells(new ColumnPaginationFilter(2, bytes("b"))));
        assertEquals("", cells(new ColumnPaginationFilter(Integer.MAX_VALUE, 1)), "the sum overflows");
    }

    @Test
    void columnCountGet() throws IOException {
        assertEquals("f:a@3=x f:ab@2=yy", cells(new ColumnCountGetFilter(2)));
        assertEquals("a1", rows(new ColumnCountGetFilter(2)), "one wide row ends a scan");
    }

    @Test
    @SuppressWarnings("deprecation")
    void firstKey() throws IOException {
        assertEquals("f:a@3=x", cells(new FirstKeyOnlyFilter()));
        Filter upToAb = new FirstKeyValueMatchingQualifiersFilter(Set.of(bytes("ab")));
        assertEquals("f:a@3=x f:a@2=y f:a@1=x f:ab@2=yy", cells(upToAb));
    }

    @Test
    void timestamps() throws IOException {
        assertEquals("f:a@3=x f:a@1=x f:c@3=z g:a@1=x", cells(new TimestampsFilter(List.of(1L, 3L))));
        assertEquals("f:a@1=x g:a@1=x", cells(new TimestampsFilter(List.of(1L), true)));
    }

    @Test
    void keyOnly() throws IOException {
        Filter ab = new ColumnPrefixFilter(bytes("ab"));
        assertEquals("f:ab@2=", cells(all(ab, new KeyOnlyFilter())));
        assertEquals("f:ab@2=\\x00\\x00\\x00\\x02", cells(all(ab, new KeyOnlyFilter(true))));
    }

    @Test
    void columnValue() throws IOException {
        assertEquals("f:a@3=x f:a@1=x", cells(new ColumnValueFilter(F, bytes("a"), EQUAL, bytes("x"))));
    }

    @Test
    void singleColumnValue() throws IOException {
        assertEquals("a1 c1 c2 e1", rows(aIsX()));
        assertEquals("a1 c2", rows(required(aIsX())));
        SingleColumnValueFilter inAnyVersion = required(aIsX());
        inAnyVersion.setLatestVersionOnly(false);
        assertEquals("a1 a2 c2", rows(inAnyVersion));
    }

    @Test
    void singleColumnValueExclude() throws IOException {
        Filter filter = required(new SingleColumnValueExcludeFilter(F, bytes("a"), EQUAL, bytes("x")));
        assertEquals("f:ab@2=yy f:c@3=z g:a@1=x g:d@2=y", cells(filter));
        assertEquals("a1 c2", rows(filter));
    }

    @Test
    void dependentColumn() throws IOException {
        assertEquals("f:a@2=y f:ab@2=yy g:d@2=y", cells(new DependentColumnFilter(G, bytes("d"))));
        assertEquals("f:c@3=z g:a@1=x", cells(new DependentColumnFilter(F, bytes("a"), true, EQUAL, binary("x"))));
    }

    @Test
    void skipAndWhileMatch() throws IOException {
        assertEquals("c1 c2", rows(new SkipFilter(new ValueFilter(EQUAL, binary("x")))));
        assertEquals("a1 a2", rows(new WhileMatchFilter(new RowFilter(NOT_EQUAL, binary("c1")))));
        assertEquals("f:a@3=x", cells(new WhileMatchFilter(new ValueFilter(EQUAL, binary("x")))));
    }

    @Test
    void lists() throws IOException {
        Filter c = new PrefixFilter(bytes("c"));
        assertEquals("c2", rows(all(c, required(aIsX()))));
        assertEquals("a1 c1 c2", rows(any(c, required(aIsX()))));
        assertEquals("c2 e1", rows(any(all(c, fuzzy("?2")), new PrefixFilter(bytes("e")))));
        assertEquals("a1 a2 c1 c2 e1", rows(any()));
    }

    @Test
    void theOrderOfAListMatters() throws IOException {
        Filter y = new ValueFilter(EQUAL, binary("y"));
        assertEquals("f:a@2=y", cells(all(y, new FirstKeyOnlyFilter())));
        assertEquals("", cells(all(new FirstKeyOnlyFilter(), y)));
    }

    @Test
    void aConditionHoldsIfAnyCellPasses() throws IOException {
        Table guarded = createTable();
        guarded.put(put("r", "f:a=x"));
        for (String value : List.of("x", "y")) {
            Filter filter = new ValueFilter(EQUAL, binary(value));
            Put mark = put("r", "g:" + value + "=");
            guarded.checkAndMutate(CheckAndMutate.newBuilder(bytes("r")).ifMatches(filter).build(mark));
        }
        assertEquals("f:a=x g:x=", values(guarded.get(new Get(bytes("r")))));
    }

    @Test
    void aCustomFilterIsRefusedByName() {
        Get get = new Get(bytes("a1")).setFilter(new Custom());
        String message = assertThrows(DoNotRetryIOException.class, () -> table.get(get)).getMessage();
        assertTrue(message.contains("Filters$Custom"), message);
    }

    private static class Custom extends FirstKeyOnlyFilter {}
}
