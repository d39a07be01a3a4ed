package minicluster.accumulo;

import java.util.List;
import org.apache.accumulo.core.client.PluginEnvironment;
import org.apache.accumulo.core.client.SampleNotPresentException;
import org.apache.accumulo.core.client.sample.SamplerConfiguration;
import org.apache.accumulo.core.conf.AccumuloConfiguration;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.TableId;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.iterators.IteratorEnvironment;
import org.apache.accumulo.core.iterators.IteratorUtil.IteratorScope;
import org.apache.accumulo.core.iterators.SortedKeyValueIterator;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.accumulo.core.spi.common.ServiceEnvironment;

/** What an iterator can learn of its job. It throws what Accumulo 2.1.4 throws, and when. */
final class Environment implements IteratorEnvironment {
    private static final List<IteratorScope> SCOPES =
            List.of(IteratorScope.scan, IteratorScope.minc, IteratorScope.majc);

    private final TableId table;
    private final IteratorScope scope;
    private final boolean isFull;
    private final boolean isRequested;

    /** Only a scan has them. A condition does not, though it runs the same iterators. */
    private final List<byte[]> labels;

    private final Plugins plugins;

    Environment(Incoming open, Plugins plugins) {
        table = TableId.of(open.string());
        scope = SCOPES.get(open.code());
        isFull = open.flag();
        isRequested = open.flag();
        labels = open.optional(it -> it.list(Incoming::bytes));
        this.plugins = plugins;
    }

    boolean isScan() {
        return labels != null;
    }

    @Override
    public TableId getTableId() {
        return table;
    }

    @Override
    public IteratorScope getIteratorScope() {
        return scope;
    }

    @Override
    public boolean isFullMajorCompaction() {
        requireCompaction();
        return isFull;
    }

    @Override
    public boolean isUserCompaction() {
        requireCompaction();
        return isRequested;
    }

    @Override
    public Authorizations getAuthorizations() {
        if (!isScan()) {
            throw new UnsupportedOperationException("only a scan has authorizations");
        }
        return new Authorizations(labels);
    }

    @Override
    public boolean isSamplingEnabled() {
        return false;
    }

    @Override
    public SamplerConfiguration getSamplerConfiguration() {
        return null;
    }

    @Override
    public IteratorEnvironment cloneWithSamplingEnabled() {
        throw new SampleNotPresentException("minicluster does not support samples", null);
    }

    @Override
    public PluginEnvironment getPluginEnv() {
        return plugins;
    }

    @Deprecated
    @Override
    public ServiceEnvironment getServiceEnv() {
        return plugins;
    }

    @Deprecated
    @Override
    public AccumuloConfiguration getConfig() {
        return plugins.properties(table);
    }

    @Deprecated
    @Override
    public SortedKeyValueIterator<Key, Value> reserveMapFileReader(String file) {
        throw new UnsupportedOperationException("Accumulo 2.1.4 has no map file readers");
    }

    @Deprecated
    @Override
    public void registerSideChannel(SortedKeyValueIterator<Key, Value> iterator) {
        throw new UnsupportedOperationException("Accumulo 2.1.4 has no side channels");
    }

    private void requireCompaction() {
        if (scope != IteratorScope.majc) {
            throw new IllegalStateException("the scope is " + scope + ", and not majc");
        }
    }
}
