import static org.apache.hadoop.hbase.CompareOperator.EQUAL;
import static org.apache.hadoop.hbase.CompareOperator.GREATER;
import static org.apache.hadoop.hbase.CompareOperator.GREATER_OR_EQUAL;
import static org.apache.hadoop.hbase.CompareOperator.LESS;
import static org.apache.hadoop.hbase.CompareOperator.LESS_OR_EQUAL;
import static org.apache.hadoop.hbase.CompareOperator.NOT_EQUAL;
import static org.apache.hadoop.hbase.filter.FilterList.Operator.MUST_PASS_ALL;
import static org.apache.hadoop.hbase.filter.FilterList.Operator.MUST_PASS_ONE;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.BinaryPrefixComparator;
import org.apache.hadoop.hbase.filter.BitComparator;
import org.apache.hadoop.hbase.filter.BitComparator.BitwiseOp;
import org.apache.hadoop.hbase.filter.ByteArrayComparable;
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
import org.apache.hadoop.hbase.filter.InclusiveStopFilter;
import org.apache.hadoop.hbase.filter.KeyOnlyFilter;
import org.apache.hadoop.hbase.filter.MultiRowRangeFilter.RowRange;
import org.apache.hadoop.hbase.filter.MultipleColumnPrefixFilter;
import org.apache.hadoop.hbase.filter.PageFilter;
import org.apache.hadoop.hbase.filter.PrefixFilter;
import org.apache.hadoop.hbase.filter.QualifierFilter;
import org.apache.hadoop.hbase.filter.RandomRowFilter;
import org.apache.hadoop.hbase.filter.RegexStringComparator;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueExcludeFilter;
import org.apache.hadoop.hbase.filter.SingleColumnValueFilter;
import org.apache.hadoop.hbase.filter.SkipFilter;
import org.apache.hadoop.hbase.filter.SubstringComparator;
import org.apache.hadoop.hbase.filter.TimestampsFilter;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.filter.WhileMatchFilter;

/**
 * Makes one random filter tree, and says what it is.
 *
 * <p>It keeps clear of {@link FiltersDifferences}. Keys use every other letter, so no row is the one that a
 * reverse fuzzy hint names. In a reverse scan, no range is open and alternatives give no hints about columns.
 */
final class FiltersTrees {
    static final List<String> FAMILIES = List.of("f", "g", "h");
    static final List<String> QUALIFIERS = List.of("", "b", "bb", "bd", "d", "f");
    static final List<String> VALUES = List.of("", "b", "bd", "D", "f");

    /** A filter, and the call that made it. */
    record Tree(Filter filter, String text) {}

    /** What the filters around a member rule out. */
    private record Place(int depth, boolean hasColumnHints, boolean seesRowKeys) {}

    private final Random random;
    private final boolean reversed;
    private final StringBuilder text = new StringBuilder();

    private FiltersTrees(Random random, boolean reversed) {
        this.random = random;
        this.reversed = reversed;
    }

    static Tree next(Random random, boolean reversed) {
        FiltersTrees maker = new FiltersTrees(random, reversed);
        Filter filter = maker.member(new Place(random.nextInt(4), true, true));
        return new Tree(filter, maker.text.toString());
    }

    static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    static String rowKey(Random random) {
        return word(random, "bdf");
    }

    private static String word(Random random, String letters) {
        return Stream.generate(() -> "" + letters.charAt(random.nextInt(letters.length())))
                .limit(pick(random, List.of(1, 2, 2, 3, 3)))
                .collect(Collectors.joining());
    }

    /** Writes down what {@code make} chose, after the name of what it made. */
    private <T> T call(Supplier<T> make) {
        int start = text.length();
        T made = make.get();
        text.insert(start, made.getClass().getSimpleName() + "( ").append(") ");
        return made;
    }

    private <T> T note(T argument) {
        text.append("".equals(argument) ? "''" : argument).append(' ');
        return argument;
    }

    private byte[] oneOf(List<String> choices) {
        return Checks.bytes(note(pick(random, choices)));
    }

    private boolean flag() {
        return note(random.nextBoolean());
    }

    private int number() {
        return note(random.nextInt(5));
    }

    private CompareOperator operator() {
        return note(pick(random, List.of(LESS, LESS_OR_EQUAL, EQUAL, NOT_EQUAL, NOT_EQUAL, GREATER_OR_EQUAL, GREATER)));
    }

    private ByteArrayComparable comparator(List<String> operands) {
        return call(() -> switch (random.nextInt(8)) {
            case 0 -> new BinaryPrefixComparator(oneOf(operands));
            case 1 -> new SubstringComparator(note(pick(random, operands)));
            case 2 -> new RegexStringComparator(note(pick(random, operands) + "$"));
            case 3 -> new BitComparator(oneOf(operands), note(pick(random, List.of(BitwiseOp.values()))));
            default -> new BinaryComparator(oneOf(operands));
        });
    }

    private Filter member(Place place) {
        return call(() -> place.depth == 0 ? leaf(place) : branch(place));
    }

    private Filter branch(Place place) {
        Supplier<Integer> depth = () -> random.nextInt(place.depth);
        int kind = random.nextInt(10);
        if (kind == 0) {
            return new SkipFilter(member(new Place(depth.get(), place.hasColumnHints, false)));
        } else if (kind == 1) {
            return new WhileMatchFilter(member(new Place(depth.get(), place.hasColumnHints, place.seesRowKeys)));
        }
        FilterList list = new FilterList(note(kind < 6 ? MUST_PASS_ALL : MUST_PASS_ONE));
        boolean hasColumnHints = place.hasColumnHints && (kind < 6 || !reversed);
        for (int left = pick(random, List.of(0, 1, 2, 2, 2, 2, 2, 3, 3, 3)); left > 0; left--) {
            list.addFilter(member(new Place(depth.get(), hasColumnHints, place.seesRowKeys)));
        }
        return list;
    }

    @SuppressWarnings("deprecation")
    private Filter leaf(Place place) {
        List<String> row = List.of(rowKey(random));
        List<Supplier<Filter>> kinds = new ArrayList<>(List.of(
                () -> new RowFilter(operator(), comparator(row)),
                () -> new PrefixFilter(oneOf(List.of("b", "d", "f", row.get(0)))),
                () -> new InclusiveStopFilter(oneOf(row)),
                () -> Filters.fuzzy(note(word(random, "bdf??")), note(word(random, "bdf?"))),
                () -> new PageFilter(number()),
                () -> new RandomRowFilter(flag() ? 1 : 0),
                () -> new FamilyFilter(operator(), comparator(FAMILIES)),
                () -> new QualifierFilter(operator(), comparator(QUALIFIERS)),
                () -> new ColumnPaginationFilter(number(), number()),
                () -> new ColumnCountGetFilter(number()),
                () -> new FirstKeyOnlyFilter(),
                () -> new FirstKeyValueMatchingQualifiersFilter(Set.of(oneOf(QUALIFIERS))),
                () -> new TimestampsFilter(List.of((long) number(), (long) number()), place.hasColumnHints && flag()),
                () -> new ValueFilter(operator(), comparator(VALUES)),
                () -> new KeyOnlyFilter(flag()),
                () -> new ColumnValueFilter(oneOf(FAMILIES), oneOf(QUALIFIERS), operator(), comparator(VALUES)),
                () -> withOptions(new SingleColumnValueFilter(
                        oneOf(FAMILIES), oneOf(QUALIFIERS), operator(), comparator(VALUES))),
                () -> withOptions(new SingleColumnValueExcludeFilter(
                        oneOf(FAMILIES), oneOf(QUALIFIERS), operator(), comparator(VALUES))),
                () -> new DependentColumnFilter(
                        oneOf(FAMILIES), oneOf(QUALIFIERS), flag(), operator(), flag() ? comparator(VALUES) : null)));
        if (place.seesRowKeys) {
            kinds.add(() -> Filters.ranges(range(), range(), range()));
        }
        if (place.hasColumnHints) {
            kinds.addAll(List.of(
                    () -> new ColumnPrefixFilter(oneOf(QUALIFIERS)),
                    () -> new MultipleColumnPrefixFilter(
                            new byte[][] {oneOf(List.of("b", "bd")), oneOf(List.of("bb", "c", "f"))}),
                    () -> new ColumnRangeFilter(oneOf(QUALIFIERS), flag(), flag() ? oneOf(QUALIFIERS) : null, flag()),
                    () -> new ColumnPaginationFilter(number(), oneOf(QUALIFIERS))));
        }
        return pick(random, kinds).get();
    }

    private Filter withOptions(SingleColumnValueFilter filter) {
        filter.setFilterIfMissing(flag());
        filter.setLatestVersionOnly(flag());
        return filter;
    }

    private RowRange range() {
        String start = rowKey(random);
        String stop = pick(random, List.of(start + "d", start + "ff", reversed ? "g" : ""));
        return new RowRange(note(start), flag(), note(stop), flag());
    }
}
