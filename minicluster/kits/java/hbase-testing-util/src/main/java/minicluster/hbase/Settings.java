package minicluster.hbase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.conf.Configuration;

/**
 * Turns HBase's configuration into flags for {@code minicluster up}.
 *
 * <p>A key that has a counterpart takes effect. One that would change what clients see, and has
 * none, fails the start. All others only tune HBase, or belong to its client, and are left alone.
 */
final class Settings {
    /** Further arguments for {@code minicluster up}, with commas between them. */
    private static final String FLAGS = "minicluster.flags";

    private static final String MULTI_ROW_ENDPOINT =
            "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint";
    private static final String REGION_COPROCESSORS = "hbase.coprocessor.region.classes";

    /**
     * Each key, and its flag. These apply with HBase's defaults too, since those affect results.
     */
    private static final String[][] ALWAYS = {
        {"hbase.client.scanner.timeout.period", "--scanner-lease=%sms"},
        {"hbase.server.keyvalue.maxsize", "--hbase-property=hbase.server.keyvalue.maxsize=%s"},
        {"hbase.table.sanity.checks", "--hbase-property=hbase.table.sanity.checks=%s"},
        {"hbase.hregion.memstore.flush.size", "--memtable-size=%s"},
        {"hbase.hregion.max.filesize", "--split-size=%s"},
        {"hbase.balancer.period", "--maintenance-period=%sms"},
        {"zookeeper.znode.parent", "--znode-parent=%s"},
    };

    /** These apply only if they have been changed. */
    private static final String[][] IF_CHANGED = {
        {"hbase.regionserver.lease.period", "--scanner-lease=%sms"},
        {"zookeeper.session.timeout", "--session-timeout=%sms"},
        {"hbase.hstore.compactionThreshold", "--compaction-threshold=%s"},
        {"hbase.hstore.compaction.min", "--compaction-threshold=%s"},
    };

    /** Each key that has no counterpart, and the value that minicluster behaves like. */
    private static final String[][] FIXED = {
        {"hbase.coprocessor.master.classes", ""},
        {"hbase.coprocessor.regionserver.classes", ""},
        {"hbase.coprocessor.wal.classes", ""},
        {"hbase.master.impl", "org.apache.hadoop.hbase.master.HMaster"},
        {"hbase.regionserver.impl", "org.apache.hadoop.hbase.regionserver.HRegionServer"},
        {"hbase.hregion.impl", "org.apache.hadoop.hbase.regionserver.HRegion"},
        {"hbase.security.authentication", "simple"},
        {"hbase.security.authorization", "false"},
        {"hbase.server.netty.tls.enabled", "false"},
        {"hbase.quota.enabled", "false"},
        {"hbase.balancer.rsgroup.enabled", "false"},
        {"hbase.snapshot.enabled", "true"},
        {"hbase.master.snapshot.ttl", "0"},
        {"hbase.meta.replica.count", "1"},
        {"hbase.table.max.rowsize", "1073741824"},
        {"hbase.ipc.max.request.size", "268435456"},
        {"hbase.rpc.rows.size.threshold.reject", "false"},
        {"hbase.hregion.keyvalue.timestamp.slop.millisecs", Long.toString(Long.MAX_VALUE)},
        {"hbase.hstore.time.to.purge.deletes", "0"},
        {"hbase.regionserver.compaction.enabled", "true"},
        {"hbase.tests.new.version.behavior", "false"},
    };

    private Settings() {}

    static List<String> flags(Configuration conf) throws IOException {
        Configuration defaults = new Configuration(false);
        defaults.addResource("hbase-default.xml");
        // HBase's own test cluster has production's timeouts, and tests have been written for
        // those.
        List<String> flags = new ArrayList<>(Collections.singleton("--timeouts=production"));
        for (String[] setting : ALWAYS) {
            String value = conf.getTrimmed(setting[0], defaults.get(setting[0]));
            if (value != null) {
                flags.add(String.format(setting[1], value));
            }
        }
        for (String[] setting : IF_CHANGED) {
            String value = conf.getTrimmed(setting[0], "");
            if (!value.isEmpty() && !value.equals(defaults.get(setting[0]))) {
                flags.add(String.format(setting[1], value));
            }
        }
        for (String[] setting : FIXED) {
            String value = conf.getTrimmed(setting[0], "");
            if (!value.isEmpty() && !value.equalsIgnoreCase(setting[1])) {
                throw refusal(setting[0], value);
            }
        }
        for (String key :
                Arrays.asList(REGION_COPROCESSORS, "hbase.coprocessor.user.region.classes")) {
            for (String coprocessor : conf.getTrimmedStrings(key)) {
                if (!coprocessor.equals(MULTI_ROW_ENDPOINT)) {
                    throw refusal(key, coprocessor);
                }
                flags.add("--hbase-property=" + REGION_COPROCESSORS + "=" + coprocessor);
            }
        }
        Collections.addAll(flags, conf.getTrimmedStrings(FLAGS));
        return flags;
    }

    private static IOException refusal(String key, String value) {
        return new IOException(
                "minicluster has no counterpart of "
                        + key
                        + "="
                        + value
                        + ", and would give other results than HBase");
    }
}
