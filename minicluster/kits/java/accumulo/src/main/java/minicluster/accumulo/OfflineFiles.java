package minicluster.accumulo;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.apache.accumulo.core.client.rfile.RFile;
import org.apache.accumulo.core.client.rfile.RFileWriter;
import org.apache.accumulo.core.data.Range;

/**
 * The RFiles that clients read in offline scans. They are temporary, and last until the JVM ends.
 */
final class OfflineFiles {
    private static Path directory;

    private OfflineFiles() {}

    /** Writes the job's tablet to a file, unless that exists, and returns its URI. */
    static String write(String name, Link.Server server) throws IOException {
        Path file = place(name);
        if (!Files.exists(file)) {
            Path partial = Files.createTempFile(file.getParent(), null, null);
            TabletSource source = new TabletSource(server);
            try (RFileWriter writer =
                    RFile.newWriter().to(Files.newOutputStream(partial)).build()) {
                writer.startDefaultLocalityGroup();
                for (source.seek(new Range(), Set.of(), false); source.hasTop(); source.next()) {
                    writer.append(source.getTopKey(), source.getTopValue());
                }
            } finally {
                partial.toFile().deleteOnExit();
            }
            Files.move(partial, file, ATOMIC_MOVE);
        }
        return "file:" + file;
    }

    private static synchronized Path place(String name) throws IOException {
        if (directory == null) {
            directory = Files.createTempDirectory("minicluster-offline").toAbsolutePath();
            directory.toFile().deleteOnExit();
        }
        Path path = directory;
        for (Path part : Path.of(name)) {
            path = Files.createDirectories(path).resolve(part);
            path.toFile().deleteOnExit();
        }
        return path;
    }
}
