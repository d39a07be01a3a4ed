package minicluster.accumulo;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.accumulo.core.Constants;
import org.apache.accumulo.core.client.Scanner;
import org.apache.accumulo.core.client.rfile.RFile;
import org.apache.accumulo.core.clientImpl.bulk.Bulk;
import org.apache.accumulo.core.clientImpl.bulk.BulkSerialize;
import org.apache.accumulo.core.clientImpl.bulk.LoadMappingIterator;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.TableId;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.dataImpl.KeyExtent;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * The entries of a bulk import, in order and with their deletes. The client has left a load map
 * beside the RFiles, which says which of them to read for which rows.
 */
final class BulkFiles implements AutoCloseable {
    private final Path directory;
    private final FileSystem fs;
    private final List<Map.Entry<KeyExtent, Bulk.Files>> loadMap;
    private final Iterator<Map.Entry<KeyExtent, Bulk.Files>> tablets;
    private final List<String> paths = new ArrayList<>();
    private Scanner scanner;
    private Iterator<Map.Entry<Key, Value>> entries = Collections.emptyIterator();

    BulkFiles(String uri) throws IOException {
        directory = new Path(uri);
        fs = directory.getFileSystem(new Configuration());
        loadMap = readLoadMap(fs, uri);
        tablets = loadMap.iterator();
    }

    /** Deletes the load map last, so a second call finishes whatever the first has left. */
    static void remove(String uri) throws IOException {
        Path map = new Path(uri, Constants.BULK_LOAD_MAPPING);
        FileSystem fs = map.getFileSystem(new Configuration());
        if (fs.exists(map)) {
            for (Map.Entry<KeyExtent, Bulk.Files> tablet : readLoadMap(fs, uri)) {
                for (Bulk.FileInfo file : tablet.getValue()) {
                    fs.delete(new Path(uri, file.getFileName()), false);
                }
            }
            fs.delete(map, false);
        }
    }

    /** The server checks the load map against its tablets. */
    Outgoing describe() {
        Outgoing reply = new Outgoing(Outgoing.Kind.DONE).count(loadMap.size());
        for (Map.Entry<KeyExtent, Bulk.Files> tablet : loadMap) {
            reply.row(tablet.getKey().prevEndRow()).row(tablet.getKey().endRow());
            reply.count(tablet.getValue().getSize());
            tablet.getValue().forEach(file -> reply.string(file.getFileName()));
        }
        return reply;
    }

    Outgoing next(Incoming request) throws IOException {
        Batch batch = new Batch(request);
        try {
            while (!batch.isFull() && hasNext()) {
                Map.Entry<Key, Value> entry = entries.next();
                batch.add(entry.getKey(), entry.getValue());
            }
        } catch (RuntimeException failure) {
            throw new IOException("cannot read " + paths, failure);
        }
        return batch.reply();
    }

    @Override
    public void close() {
        if (scanner != null) {
            scanner.close();
            scanner = null;
        }
    }

    private boolean hasNext() {
        while (!entries.hasNext() && tablets.hasNext()) {
            close();
            Map.Entry<KeyExtent, Bulk.Files> tablet = tablets.next();
            paths.clear();
            tablet.getValue()
                    .forEach(file -> paths.add(new Path(directory, file.getFileName()).toString()));
            scanner =
                    RFile.newScanner()
                            .from(paths.toArray(String[]::new))
                            .withFileSystem(fs)
                            .withoutSystemIterators()
                            .build();
            scanner.setRange(tablet.getKey().toDataRange());
            entries = scanner.iterator();
        }
        return entries.hasNext();
    }

    private static List<Map.Entry<KeyExtent, Bulk.Files>> readLoadMap(FileSystem fs, String uri)
            throws IOException {
        List<Map.Entry<KeyExtent, Bulk.Files>> tablets = new ArrayList<>();
        try (LoadMappingIterator map =
                BulkSerialize.readLoadMapping(uri, TableId.of("any"), fs::open)) {
            map.forEachRemaining(tablets::add);
        }
        return tablets;
    }
}
