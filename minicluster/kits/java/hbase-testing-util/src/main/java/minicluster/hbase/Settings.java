package minicluster.hbase;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.HConstants;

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
    private static final String SANITY_CHECKS = "hbase.table.sanity.checks";
    private static final String REGION_COPROCESSORS = "hbase.coprocessor.region.classes";

    /**
     * Each key, and its flag. These apply with HBase's defaults too, since those affect results.
     */
    private static final String[][] COUNTERPARTS = {
        {"hbase.client.scanner.timeout.period", "--scanner-lease=%sms"},
        {"hbase.server.keyvalue.maxsize", "--hbase-property=hbase.server.keyvalue.maxsize=%s"},
        {"hbase.hregion.memstore.flush.size", "--memtable-size=%s"},
        {"hbase.hregion.max.filesize", "--split-size=%s"},
        {"hbase.balancer.period", "--maintenance-period=%sms"},
        {"zookeeper.znode.parent", "--znode-parent=%s"},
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
        {"zookeeper.znode.master", "master"},
        {"zookeeper.znode.metaserver", "meta-region-server"},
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
        Configuration defaults = defaults();
        // HBase's own test cluster has production's timeouts, and tests have been written for
        // those.
        List<String> flags = new ArrayList<>(Collections.singleton("--timeouts=production"));
        for (String[] setting : COUNTERPARTS) {
            String value = conf.getTrimmed(setting[0], defaults.get(setting[0]));
            if (value != null) {
                flags.add(String.format(setting[1], value));
            }
        }
        flags.add("--hbase-property=" + SANITY_CHECKS + "=" + conf.getBoolean(SANITY_CHECKS, true));
        Predicate<String> isChanged =
                key -> !conf.getTrimmed(key, "").equals(defaults.get(key, ""));
        if (isChanged.test(HConstants.ZK_SESSION_TIMEOUT)) {
            flags.add("--session-timeout=" + conf.getTrimmed(HConstants.ZK_SESSION_TIMEOUT) + "ms");
        }
        for (String key :
                Arrays.asList("hbase.hstore.compactionThreshold", "hbase.hstore.compaction.min")) {
            if (isChanged.test(key)) {
                flags.add("--compaction-threshold=" + Math.max(2, conf.getInt(key, 2)));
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

    /** The counterparts that are not at their defaults, for a message that speaks of flags. */
    static String describe(Configuration conf) {
        Configuration defaults = defaults();
        return Stream.concat(
                        Stream.of(COUNTERPARTS).map(setting -> setting[0]),
                        Stream.of(HConstants.ZK_SESSION_TIMEOUT, FLAGS))
                .filter(key -> conf.get(key) != null && !conf.get(key).equals(defaults.get(key)))
                .map(key -> "\nThe configuration has " + key + "=" + conf.get(key))
                .collect(Collectors.joining());
    }

    private static Configuration defaults() {
        Configuration defaults = new Configuration(false);
        defaults.addResource("hbase-default.xml");
        return defaults;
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
