import static org.apache.hadoop.hbase.CompareOperator.EQUAL;
import static org.apache.hadoop.hbase.CompareOperator.LESS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.filter.BigDecimalComparator;
import org.apache.hadoop.hbase.filter.BinaryComparator;
import org.apache.hadoop.hbase.filter.BinaryComponentComparator;
import org.apache.hadoop.hbase.filter.BinaryPrefixComparator;
import org.apache.hadoop.hbase.filter.BitComparator;
import org.apache.hadoop.hbase.filter.BitComparator.BitwiseOp;
import org.apache.hadoop.hbase.filter.ByteArrayComparable;
import org.apache.hadoop.hbase.filter.LongComparator;
import org.apache.hadoop.hbase.filter.NullComparator;
import org.apache.hadoop.hbase.filter.RegexStringComparator;
import org.apache.hadoop.hbase.filter.SubstringComparator;
import org.apache.hadoop.hbase.filter.ValueFilter;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Each standard comparator. The client's jar has the code that a region server runs, so it says what is
 * expected of each value.
 */
class FiltersComparators extends Checks {
    private static final List<byte[]> TEXTS = Stream.of(
                    "", "a", "A", "b", "ab", "aB", "ba", "abb", "a b", "a-b", "a.b", "a_1", "1", "]", "&",
                    "\u00E9", "\u00C9", "a\u00E9", "\u039F\u0394\u039F\u03A3", "\uD83D\uDE00",
                    "a\tb", "a\nb", "a\rb", "b\r\na", "a\n", "a\r\n", "a\n\n", "a\u2028")
            .map(Bytes::toBytes)
            .toList();

    private Table table;

    @BeforeAll
    void create() throws IOException {
        table = createTable();
    }

    /** Values in a row of their own, each under its index. */
    private class Sample {
        private final byte[] row = bytes(freshName());
        private final List<byte[]> values;

        Sample(List<byte[]> values) throws IOException {
            this.values = values;
            Put put = new Put(row);
            IntStream.range(0, values.size()).forEach(at -> put.addColumn(F, Bytes.toBytes(at), values.get(at)));
            table.put(put);
        }

        /** Returns how many values equal the operand. */
        int check(String what, ByteArrayComparable comparator) throws IOException {
            check(what, comparator, LESS, 1);
            return check(what, comparator, EQUAL, 0);
        }

        private int check(String what, ByteArrayComparable comparator, CompareOperator operator, int sign)
                throws IOException {
            Result result = table.get(new Get(row).setFilter(new ValueFilter(operator, comparator)));
            for (int at = 0; at < values.size(); at++) {
                byte[] value = values.get(at);
                assertEquals(
                        Integer.signum(comparator.compareTo(value)) == sign,
                        result.containsColumn(F, Bytes.toBytes(at)),
                        "'" + text(value) + "' " + operator + " " + what);
            }
            return result.size();
        }
    }

    @Test
    void binary() throws IOException {
        Sample sample = new Sample(TEXTS);
        assertEquals(1, sample.check("ab", new BinaryComparator(bytes("ab"))));
        assertEquals(2, sample.check("ab...", new BinaryPrefixComparator(bytes("ab"))));
        assertEquals(0, sample.check("null", new NullComparator()));
    }

    @Test
    void binaryComponent() throws IOException {
        Sample sample = new Sample(Stream.of("xab", "yabz", "abx", "xaa", "x\\xFFa").map(Checks::bytes).toList());
        assertEquals(2, sample.check("?ab", new BinaryComponentComparator(bytes("ab"), 1)));
    }

    @Test
    void bits() throws IOException {
        Sample sample = new Sample(List.of(new byte[] {0, 0}, new byte[] {0, 1}, new byte[] {2, 0}, new byte[] {1}));
        assertEquals(1, sample.check("and", new BitComparator(new byte[] {0, 1}, BitwiseOp.AND)));
        assertEquals(3, sample.check("or", new BitComparator(new byte[] {0, 1}, BitwiseOp.OR)));
        assertEquals(2, sample.check("xor", new BitComparator(new byte[] {0, 1}, BitwiseOp.XOR)));
    }

    @Test
    void longs() throws IOException {
        List<Long> numbers = List.of(Long.MIN_VALUE, -1L, 0L, 256L, Long.MAX_VALUE);
        Sample sample = new Sample(numbers.stream().map(Bytes::toBytes).toList());
        for (long number : numbers) {
            assertEquals(1, sample.check("" + number, new LongComparator(number)));
        }
    }

    @Test
    void bigDecimals() throws IOException {
        List<BigDecimal> numbers = Stream.of(
                        "-1E+2000000000", "-4294967296", "-256", "-255.99", "-1", "-0.1", "0", "0E-9", "1E-2000000000",
                        "0.99999999999999999999999999999999", "1", "1.000000000000000000000000000000", "128", "1E+30")
                .map(BigDecimal::new)
                .toList();
        Sample sample = new Sample(numbers.stream().map(Bytes::toBytes).toList());
        for (BigDecimal number : numbers) {
            assertTrue(sample.check(number.toString(), new BigDecimalComparator(number)) > 0);
        }
    }

    @Test
    void substringsIgnoreCase() throws IOException {
        Sample sample = new Sample(TEXTS);
        assertEquals(3, sample.check("AB", new SubstringComparator("AB")));
        assertEquals(3, sample.check("\u00C9", new SubstringComparator("\u00C9")));
        assertEquals(1, sample.check("a final sigma", new SubstringComparator("\u03BF\u03C2")));
    }

    @Test
    void regexCharsets() throws IOException {
        Sample sample = new Sample(List.of(bytes("\\xE9"), bytes("\\xC3\\xA9"), bytes("e")));
        for (var charset : List.of(StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII)) {
            RegexStringComparator comparator = new RegexStringComparator("^(\u00E9|\\uFFFD{2})$");
            comparator.setCharset(charset);
            assertEquals(1, sample.check(charset.name(), comparator));
        }
    }

    @Test
    void usualRegexes() throws IOException {
        Sample sample = new Sample(TEXTS);
        for (String regex : List.of(
                "^a.*b$", "(^|-)b(b|$)", "\\w_\\d", "^[^a-z]+$", "(?i)^AB", "\\bb\\b", "\\Qa.\\E", "^\\p{Lu}+$",
                "^\\p{Alpha}{2,3}?$", "(?<first>a)\\s", "^.$")) {
            assertTrue(sample.check(regex, new RegexStringComparator(regex)) > 0, regex);
        }
    }

    @Test
    void randomRegexesMatchAsInJavaOrAreRefused() throws Exception {
        String[] pieces = """
                a a b B \u00E9 \u00C9 1 - . . ^ $ $ | * + ? {2} {0,1} *? ( ) ( ) (?: (?i) (?-i) (?s) (?U) (?x) (?iu) #
                [ ] [ ] [^ && a-b A-Z [a-b] [^a] \\w \\W \\d \\s \\S \\h \\v \\b \\B \\A \\z \\Z \\n \\r
                \\. \\Q \\E \\x61 \\u00E9 \\p{Lower} \\P{Punct} \\pL \\p{Lu}
                """.split("\\s");
        int[] flags = {
            0, Pattern.DOTALL, Pattern.MULTILINE, Pattern.UNIX_LINES, Pattern.CASE_INSENSITIVE, Pattern.COMMENTS,
            Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE, Pattern.UNICODE_CHARACTER_CLASS, Pattern.LITERAL,
        };
        // A refusal is about a pattern and a text, so the texts that may cause one are kept apart.
        List<Sample> samples = List.of(new Sample(TEXTS), new Sample(TEXTS.subList(1, TEXTS.size() - 4)));
        Random random = new Random(1);
        int compared = 0;
        int refused = 0;
        for (int round = 0; round < 1000; round++) {
            String regex = Stream.generate(() -> pieces[random.nextInt(pieces.length)])
                    .limit(1 + random.nextInt(5))
                    .collect(Collectors.joining());
            int flag = flags[random.nextInt(flags.length)];
            try {
                // The flags that are sent include those that the pattern sets, so they hold from its start.
                var received = RegexStringComparator.parseFrom(new RegexStringComparator(regex, flag).toByteArray());
                samples.get(round % 2).check("/" + regex + "/ with flags " + flag, received, EQUAL, 0);
                compared++;
            } catch (PatternSyntaxException neverSent) {
                continue;
            } catch (DoNotRetryIOException refusal) {
                assertTrue(refusal.getMessage().contains("minicluster does not support"), regex + ": " + refusal);
                refused++;
            }
        }
        assertTrue(compared > 10 * refused, compared + " were compared, and " + refused + " refused");
    }
}
