import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.regionserver.HRegion;
import org.apache.hadoop.hbase.regionserver.HRegionServer;
import org.apache.hadoop.hbase.regionserver.HStore;
import org.apache.hadoop.hbase.regionserver.RSRpcServices;
import org.apache.hadoop.hbase.shaded.protobuf.generated.AdminProtos.CompactRegionRequest;
import org.apache.hadoop.hbase.shaded.protobuf.generated.AdminProtos.CompactRegionResponse;
import org.apache.hadoop.hbase.util.Threads;
import org.apache.hbase.thirdparty.com.google.protobuf.RpcController;
import org.apache.hbase.thirdparty.com.google.protobuf.ServiceException;

import java.io.IOException;
import java.util.List;

/**
 * HBase's region server, except that it answers a request for a compaction only once that is done.
 * A client has no sure way to tell, and a history must not depend on a race.
 */
public final class PromptServer extends HRegionServer {
    public PromptServer(Configuration conf) throws IOException {
        super(conf);
    }

    /** Stops at once, with no flush and no word to the master, as HBase's own tests have it do. */
    void die() {
        kill();
    }

    @Override
    protected RSRpcServices createRpcServices() throws IOException {
        return new RSRpcServices(this) {
            @Override
            public CompactRegionResponse compactRegion(
                    RpcController controller, CompactRegionRequest request)
                    throws ServiceException {
                try {
                    HRegion region = getRegion(request.getRegion());
                    // After a split or a merge, HBase may be compacting by itself.
                    while (isCompacting(region)) {
                        Threads.sleep(2);
                    }
                    CompactRegionResponse response = super.compactRegion(controller, request);
                    while (isCompacting(region)) {
                        Threads.sleep(2);
                    }
                    return response;
                } catch (IOException failure) {
                    throw new ServiceException(failure);
                }
            }
        };
    }

    /** Whether any of its files have been chosen for a compaction that has not ended. */
    private static boolean isCompacting(HRegion region) {
        try {
            var chosen = HStore.class.getDeclaredField("filesCompacting");
            chosen.setAccessible(true);
            for (HStore store : region.getStores()) {
                var files = (List<?>) chosen.get(store);
                synchronized (files) {
                    if (!files.isEmpty()) {
                        return true;
                    }
                }
            }
            return false;
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
    }
}
