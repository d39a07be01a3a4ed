package minicluster.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A child process. Its standard input is a pipe that only this JVM holds, so the child sees that
 * end however the JVM does.
 */
final class Child {
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(30);
    private static final int MAX_ERROR_LENGTH = 1 << 16;

    private final Process process;
    private final BufferedReader output;

    /** The start of what it has written to its standard error, once that has ended. */
    private final FutureTask<String> errors;

    /** Its standard error is copied to {@code echo}, line by line. */
    Child(List<String> command, Consumer<String> echo) {
        try {
            process = new ProcessBuilder(command).start();
        } catch (IOException failure) {
            throw MiniClusterException.unavailable("cannot start minicluster", failure);
        }
        output = lines(process.getInputStream());
        errors = inBackground("minicluster's errors", () -> readErrors(echo));
    }

    /** Runs a command to its end, and returns what it has printed. */
    static String output(List<String> command) {
        Child child = new Child(command, line -> {});
        child.closeInput();
        String printed =
                child.output.lines().map(line -> line + "\n").collect(Collectors.joining());
        child.stop();
        return printed;
    }

    static BufferedReader lines(InputStream input) {
        return new BufferedReader(new InputStreamReader(input, UTF_8));
    }

    static <T> FutureTask<T> inBackground(String name, Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    /** Waits for its first line. If it ends without one, this throws its own message. */
    String firstLine() {
        try {
            String line = inBackground("minicluster's start", output::readLine).get();
            if (line != null) {
                return line;
            }
        } catch (InterruptedException | ExecutionException failure) {
            process.destroyForcibly();
            throw MiniClusterException.unavailable("minicluster did not start", failure);
        }
        stop();
        throw new MiniClusterException("Stopped", "minicluster ended before it had started");
    }

    /** Ends its input and waits for it to exit. If it has failed, this throws its own message. */
    void stop() {
        closeInput();
        try {
            if (!process.waitFor(TIME_TO_STOP.toMillis(), TimeUnit.MILLISECONDS)) {
                process.destroyForcibly();
                throw new MiniClusterException(
                        "TimedOut", "minicluster did not stop, and was killed");
            } else if (process.exitValue() != 0) {
                String message =
                        "minicluster exited with " + process.exitValue() + ": " + errors.get();
                throw new MiniClusterException("Stopped", message.trim());
            }
        } catch (InterruptedException | ExecutionException failure) {
            throw MiniClusterException.unavailable(
                    "could not wait for minicluster to stop", failure);
        }
    }

    private void closeInput() {
        try {
            process.getOutputStream().close();
        } catch (IOException failure) {
            throw MiniClusterException.unavailable("cannot end minicluster's input", failure);
        }
    }

    private String readErrors(Consumer<String> echo) throws IOException {
        StringBuilder kept = new StringBuilder();
        try (BufferedReader lines = lines(process.getErrorStream())) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                echo.accept(line);
                if (kept.length() < MAX_ERROR_LENGTH) {
                    kept.append(line).append('\n');
                }
            }
        }
        return kept.toString();
    }
}
