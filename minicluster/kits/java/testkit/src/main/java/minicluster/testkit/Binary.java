package minicluster.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/**
 * Finds the {@code minicluster} binary: in {@code MINICLUSTER_BIN}, the jar or the {@code PATH}.
 */
final class Binary {
    private static final String SYSTEM = system();
    private static final String NAME = SYSTEM.equals("windows") ? "minicluster.exe" : "minicluster";
    private static final String PLATFORM = SYSTEM + "-" + processor();

    private static String found;

    private Binary() {}

    static synchronized String find() {
        if (found == null) {
            String chosen = System.getenv("MINICLUSTER_BIN");
            found = checked(chosen == null || chosen.isEmpty() ? unpack().orElse(NAME) : chosen);
        }
        return found;
    }

    private static String checked(String binary) {
        String expected = "minicluster " + resource("version").orElse("");
        String actual;
        try {
            actual = Child.output(Arrays.asList(binary, "--version")).trim();
        } catch (MiniClusterException failure) {
            String advice = "; MINICLUSTER_BIN has to name a minicluster binary for " + PLATFORM;
            throw new MiniClusterException(failure.kind(), failure.getMessage() + advice);
        }
        if (!actual.equals(expected)) {
            throw new MiniClusterException(
                    "Unsupported",
                    binary + " is '" + actual + "', and this kit needs '" + expected + "'");
        }
        return binary;
    }

    /**
     * Copies the jar's binary to a directory that is named by its checksum, unless it is there.
     * Several JVMs may do that at once. Each writes a file of its own and then renames it, so none
     * ever runs half a binary.
     */
    private static Optional<String> unpack() {
        String resource = "bin/" + PLATFORM + "/" + NAME;
        Optional<String> checksum = resource(resource + ".sha256");
        if (!checksum.isPresent()) {
            return Optional.empty();
        }
        Path cache = Paths.get(System.getProperty("user.home"), ".cache", "minicluster");
        Path directory =
                Paths.get(
                        System.getProperty("minicluster.cache", cache.toString()), checksum.get());
        Path binary = directory.resolve(NAME).toAbsolutePath();
        try {
            if (!Files.exists(binary)) {
                copy(
                        resource,
                        Files.createTempFile(Files.createDirectories(directory), NAME, null),
                        binary);
            }
        } catch (IOException failure) {
            // Windows does not let us replace the copy that another JVM is running by now.
            if (!Files.exists(binary)) {
                throw MiniClusterException.unavailable(
                        "cannot unpack "
                                + binary
                                + "; choose another place with -Dminicluster.cache",
                        failure);
            }
        }
        return Optional.of(binary.toString());
    }

    private static void copy(String resource, Path temporary, Path binary) throws IOException {
        try (InputStream input = Binary.class.getResourceAsStream(resource)) {
            Files.copy(input, temporary, StandardCopyOption.REPLACE_EXISTING);
            temporary.toFile().setExecutable(true, false);
            Files.move(temporary, binary, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(temporary);
        }
    }

    /** Its first line. */
    private static Optional<String> resource(String name) {
        try (InputStream input = Binary.class.getResourceAsStream(name)) {
            return input == null
                    ? Optional.empty()
                    : Optional.of(Child.lines(input).readLine().trim());
        } catch (IOException failure) {
            throw MiniClusterException.unavailable(
                    "cannot read " + name + " from the kit's jar", failure);
        }
    }

    private static String system() {
        String name = System.getProperty("os.name").split(" ")[0].toLowerCase(Locale.ROOT);
        return name.equals("mac") ? "darwin" : name;
    }

    private static String processor() {
        return System.getProperty("os.arch").replace("x86_64", "amd64").replace("aarch64", "arm64");
    }
}
