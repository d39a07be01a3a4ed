package minicluster.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonDeserializer;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Reader;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Collections;
import java.util.Locale;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

/**
 * The cluster's routes under {@code /v1}. A command's fields are given as names and values in turn.
 */
final class Control {
    private static final int CONNECT_TIMEOUT_MS = 10_000;

    private final String address;
    private final Gson gson;
    private volatile boolean isClosed;

    Control(String address) {
        this.address = address;
        JsonDeserializer<Node> node = (json, type, context) -> new Node(this, json.getAsString());
        JsonDeserializer<Duration> millis =
                (json, type, context) -> Duration.ofMillis(json.getAsLong());
        JsonDeserializer<Instant> time =
                (json, type, context) -> Instant.ofEpochMilli(json.getAsLong());
        JsonDeserializer<byte[]> row =
                (json, type, context) ->
                        json.isJsonObject()
                                ? Base64.getDecoder()
                                        .decode(json.getAsJsonObject().get("base64").getAsString())
                                : json.getAsString().getBytes(UTF_8);
        JsonDeserializer<Enum<?>> constant =
                (json, type, context) -> constant((Class<?>) type, json.getAsString());
        gson =
                new GsonBuilder()
                        .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
                        .registerTypeAdapter(Node.class, node)
                        .registerTypeAdapter(Duration.class, millis)
                        .registerTypeAdapter(Instant.class, time)
                        .registerTypeAdapter(byte[].class, row)
                        .registerTypeHierarchyAdapter(Enum.class, constant)
                        .create();
    }

    /** The cluster writes a name as {@code TabletLoaded} or {@code running}. */
    private static Enum<?> constant(Class<?> type, String name) {
        return Stream.of((Enum<?>[]) type.getEnumConstants())
                .filter(constant -> constant.name().replace("_", "").equalsIgnoreCase(name))
                .findAny()
                .orElseThrow(
                        () ->
                                new MiniClusterException(
                                        "Unsupported", "this kit does not know " + name));
    }

    static String kebabCase(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Sends a command, and returns its reply. */
    JsonObject send(String command, Object... fields) {
        if (isClosed) {
            throw new MiniClusterException("Stopped", "the cluster has been closed");
        }
        JsonObject request = new JsonObject();
        for (int at = 0; at < fields.length; at += 2) {
            request.add((String) fields[at], toJson(fields[at + 1]));
        }
        try {
            return post(command, request.toString().getBytes(UTF_8));
        } catch (IOException | InterruptedException failure) {
            throw MiniClusterException.unavailable(
                    "cannot send " + command + " to the cluster at " + address, failure);
        }
    }

    void close() {
        isClosed = true;
    }

    <T> T read(JsonElement json, Class<T> type) {
        return gson.fromJson(json, type);
    }

    /** Sends a command whose reply names a node. */
    Node find(String command, Object... fields) {
        return read(send(command, fields).get("node"), Node.class);
    }

    private JsonElement toJson(Object value) {
        if (value instanceof Duration) {
            return new JsonPrimitive(((Duration) value).toMillis());
        } else if (value instanceof byte[]) {
            String encoded = Base64.getEncoder().encodeToString((byte[]) value);
            return gson.toJsonTree(Collections.singletonMap("base64", encoded));
        }
        return gson.toJsonTree(value instanceof Party ? value.toString() : value);
    }

    /**
     * There is no timeout for the reply, since the cluster puts a deadline on each of its waits. An
     * interrupt, such as JUnit's for a timeout, does not end a read, so another thread does the
     * reading.
     */
    private JsonObject post(String command, byte[] body) throws IOException, InterruptedException {
        URI route = URI.create("http://" + address + "/v1/" + command);
        HttpURLConnection http = (HttpURLConnection) route.toURL().openConnection(Proxy.NO_PROXY);
        try {
            return Child.inBackground("minicluster " + command, () -> exchange(http, body)).get();
        } catch (InterruptedException interrupted) {
            http.disconnect();
            throw interrupted;
        } catch (ExecutionException failure) {
            if (failure.getCause() instanceof MiniClusterException) {
                MiniClusterException refusal = (MiniClusterException) failure.getCause();
                throw new MiniClusterException(refusal.kind(), refusal.getMessage());
            }
            throw new IOException(failure.getCause());
        }
    }

    private static JsonObject exchange(HttpURLConnection http, byte[] body) throws IOException {
        http.setConnectTimeout(CONNECT_TIMEOUT_MS);
        http.setDoOutput(true);
        // Otherwise Java sends a request again if its connection fails.
        http.setFixedLengthStreamingMode(body.length);
        http.setRequestProperty("Content-Type", "application/json");
        try (OutputStream output = http.getOutputStream()) {
            output.write(body);
        }
        boolean isDone = http.getResponseCode() == HttpURLConnection.HTTP_OK;
        try (Reader input = Child.lines(isDone ? http.getInputStream() : http.getErrorStream())) {
            JsonObject reply = JsonParser.parseReader(input).getAsJsonObject();
            if (!isDone) {
                throw new MiniClusterException(
                        reply.get("kind").getAsString(), reply.get("message").getAsString());
            }
            return reply;
        }
    }
}
