import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.KeyValue;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.mapreduce.HFileOutputFormat2;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.TreeSet;
import java.util.UUID;

/** Writes HFiles as a task of a MapReduce job does. */
final class HFiles {
    static final List<String> ENCODINGS =
            List.of("NONE", "PREFIX", "DIFF", "FAST_DIFF", "ROW_INDEX_V1");
    static final List<String> COMPRESSIONS = List.of("none", "gz", "snappy", "lz4");

    private HFiles() {}

    /**
     * Writes the files that the reader's unit tests start from: {@code HFiles DIRECTORY}. They have
     * no checksums, so that damage to them reaches the decoders.
     */
    public static void main(String[] arguments) throws Exception {
        Configuration conf = HBaseConfiguration.create();
        conf.set("hbase.hstore.checksum.algorithm", "NULL");
        java.nio.file.Path scratch = Files.createTempDirectory("hfiles");
        for (int at = 0; at < ENCODINGS.size() + COMPRESSIONS.size() - 1; at++) {
            String encoding = ENCODINGS.get(at % ENCODINGS.size());
            String compression = COMPRESSIONS.get(Math.max(0, at - ENCODINGS.size() + 1));
            Path directory =
                    write(
                            conf,
                            scratch,
                            TableName.valueOf("t"),
                            sample(60),
                            format(encoding, compression));
            String name = (encoding + "-" + compression).toLowerCase(Locale.ROOT);
            Files.copy(fileIn(directory), java.nio.file.Path.of(arguments[0], name));
        }
    }

    /** The settings for {@link #write}, with an index of several levels. */
    static String[] format(String encoding, String compression) {
        return new String[] {
            "hbase.mapreduce.hfileoutputformat.datablock.encoding", encoding,
            "hbase.mapreduce.hfileoutputformat.compression", compression,
            "hfile.index.block.max.size", "256",
        };
    }

    /**
     * Sorted cells of the family {@code f}. Each shares a different part with the one before it.
     */
    static List<Cell> sample(int count) {
        Random random = new Random(1);
        TreeSet<Cell> cells = new TreeSet<>(CellComparator.getInstance());
        while (cells.size() < count) {
            String row =
                    Integer.toString(random.nextInt(count / 3), 3)
                            + "-".repeat(random.nextInt(2) * 130);
            String qualifier = List.of("", "q", "qq", "r").get(random.nextInt(4));
            long timestamp = (1L << 8 * random.nextInt(8)) + random.nextInt(3);
            KeyValue.Type type =
                    random.nextInt(8) > 0
                            ? KeyValue.Type.Put
                            : random.nextBoolean()
                                    ? KeyValue.Type.Delete
                                    : KeyValue.Type.DeleteColumn;
            String value =
                    type == KeyValue.Type.Put
                            ? List.of("", "u", "v", "w".repeat(200)).get(random.nextInt(4))
                            : "";
            cells.add(
                    new KeyValue(
                            Checks.bytes(row),
                            Checks.F,
                            Checks.bytes(qualifier),
                            timestamp,
                            type,
                            Checks.bytes(value)));
        }
        return List.copyOf(cells);
    }

    /** The file of the family {@code f}, in a directory that {@link #write} has returned. */
    static java.nio.file.Path fileIn(Path directory) throws IOException {
        try (var files = Files.list(java.nio.file.Path.of(directory.toUri().getPath(), "f"))) {
            return files.filter(file -> !file.toString().endsWith(".crc"))
                    .findFirst()
                    .orElseThrow();
        }
    }

    /**
     * Writes a file for each family of the cells, in a new directory beneath {@code parent}, and
     * returns that directory. The settings are pairs of a property and its value.
     */
    static Path write(
            Configuration base,
            java.nio.file.Path parent,
            TableName table,
            List<? extends Cell> cells,
            String... settings)
            throws IOException, InterruptedException {
        Path directory = new Path(parent.resolve(UUID.randomUUID().toString()).toUri());
        Configuration conf = new Configuration(base);
        conf.set("mapreduce.output.fileoutputformat.outputdir", directory.toString());
        conf.set("hbase.mapreduce.hfileoutputformat.table.name", table.getNameAsString());
        // Blocks are small, so that a file has several.
        conf.set("hbase.mapreduce.hfileoutputformat.blocksize", table + "%3Bf=1024");
        conf.setBoolean("hbase.bulkload.locality.sensitive.enabled", false);
        for (int at = 0; at < settings.length; at += 2) {
            conf.set(settings[at], settings[at + 1]);
        }
        var task =
                new TaskAttemptContextImpl(
                        conf, new TaskAttemptID("job", 0, TaskType.REDUCE, 0, 0));
        var format = new HFileOutputFormat2();
        var writer = format.getRecordWriter(task);
        for (Cell cell : cells.stream().sorted(CellComparator.getInstance()).toList()) {
            writer.write(new ImmutableBytesWritable(CellUtil.cloneRow(cell)), cell);
        }
        writer.close(task);
        var committer = format.getOutputCommitter(task);
        committer.commitTask(task);
        committer.commitJob(task);
        return directory;
    }
}
