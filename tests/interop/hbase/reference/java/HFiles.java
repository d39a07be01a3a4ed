import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellComparator;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.io.ImmutableBytesWritable;
import org.apache.hadoop.hbase.mapreduce.HFileOutputFormat2;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/** Writes HFiles as a task of a MapReduce job does. */
final class HFiles {
    private HFiles() {}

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
        conf.setBoolean("hbase.bulkload.locality.sensitive.enabled", false);
        for (int at = 0; at < settings.length; at += 2) {
            conf.set(settings[at], settings[at + 1]);
        }
        var task = new TaskAttemptContextImpl(conf, new TaskAttemptID("job", 0, TaskType.REDUCE, 0, 0));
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
