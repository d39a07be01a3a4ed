package minicluster.accumulo;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.accumulo.core.client.TableNotFoundException;
import org.apache.accumulo.core.conf.AccumuloConfiguration;
import org.apache.accumulo.core.conf.ConfigurationCopy;
import org.apache.accumulo.core.conf.DefaultConfiguration;
import org.apache.accumulo.core.conf.Property;
import org.apache.accumulo.core.data.TableId;
import org.apache.accumulo.core.spi.common.ServiceEnvironment;
import org.apache.accumulo.core.util.ConfigurationImpl;

/** The names and properties that a job's iterators can look up. Each is fetched once in a job. */
final class Plugins implements ServiceEnvironment {
    private static final String SYSTEM = "";

    private final Link.Server server;
    private final Classes classes;
    private final Map<String, Description> known = new ConcurrentHashMap<>();

    Plugins(Link.Server server, Classes classes) {
        this.server = server;
        this.classes = classes;
    }

    @Override
    public Configuration getConfiguration() {
        return new ConfigurationImpl(describe(SYSTEM));
    }

    @Override
    public Configuration getConfiguration(TableId table) {
        return new ConfigurationImpl(properties(table));
    }

    @Override
    public String getTableName(TableId table) throws TableNotFoundException {
        Description description = describe(table.canonical());
        if (description == null) {
            throw new TableNotFoundException(table.canonical(), null, null);
        }
        return description.name;
    }

    @Override
    public <T> T instantiate(String name, Class<T> base) throws ReflectiveOperationException {
        return classes.instantiate(name, base);
    }

    @Override
    public <T> T instantiate(TableId table, String name, Class<T> base)
            throws ReflectiveOperationException {
        return classes.instantiate(name, base);
    }

    AccumuloConfiguration properties(TableId table) {
        return Objects.requireNonNull(describe(table.canonical()), "no table has the id " + table);
    }

    /** Returns null if there is no such table. */
    private Description describe(String id) {
        return known.computeIfAbsent(id, this::fetch);
    }

    private Description fetch(String id) {
        try {
            return server.ask(new Outgoing(Outgoing.Kind.DESCRIBE).string(id))
                    .optional(Description::new);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** The cluster's properties, over the defaults that only Accumulo's own jar has. */
    private static final class Description extends ConfigurationCopy {
        final String name;

        Description(Incoming answer) {
            super(DefaultConfiguration.getInstance());
            name = answer.string();
            answer.properties().forEach(this::set);
        }

        @Override
        public boolean isPropertySet(Property property) {
            return !Objects.equals(get(property), property.getDefaultValue());
        }
    }
}
