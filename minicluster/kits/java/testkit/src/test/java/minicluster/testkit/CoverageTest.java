package minicluster.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.annotations.SerializedName;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.util.Collections;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The kit has all that the binary's own description of {@code /v1} has. */
@ExtendWith(MiniClusterExtension.class)
class CoverageTest {
    private static JsonObject description;

    @BeforeAll
    static void fetch(MiniCluster cluster) throws IOException {
        try (InputStream input =
                cluster.monitor().resolve("v1/openapi.json").toURL().openStream()) {
            description = JsonParser.parseReader(Child.lines(input)).getAsJsonObject();
        }
    }

    /** Each step is a key, or an index in an array. */
    private static JsonElement schema(String path) {
        JsonElement at = description.getAsJsonObject("components").get("schemas");
        for (String step : path.split("/")) {
            at =
                    at.isJsonArray()
                            ? at.getAsJsonArray().get(Integer.parseInt(step))
                            : at.getAsJsonObject().get(step);
        }
        return at;
    }

    private static Set<String> names(String path) {
        return schema(path).getAsJsonArray().asList().stream()
                .map(
                        it ->
                                (it.isJsonObject() ? it.getAsJsonObject().get("const") : it)
                                        .getAsString())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static <T> Set<String> each(T[] values, Function<T, ?> name) {
        return Stream.of(values)
                .map(name)
                .map(Object::toString)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static Object constant(Field field) {
        try {
            return field.get(null);
        } catch (IllegalAccessException failure) {
            throw new AssertionError(failure);
        }
    }

    @Test
    void everyCommandAndActionIsSent() throws IOException {
        StringBuilder sources = new StringBuilder();
        for (File file : new File("src/main/java/minicluster/testkit").listFiles()) {
            sources.append(new String(Files.readAllBytes(file.toPath()), UTF_8));
        }
        Set<String> missing = names("TrapAction/oneOf");
        description
                .getAsJsonObject("paths")
                .keySet()
                .forEach(path -> missing.add(path.substring("/v1/".length())));
        missing.addAll(schema("TrapSpec/properties").getAsJsonObject().keySet());
        missing.removeIf(name -> sources.indexOf('"' + name + '"') >= 0);
        missing.remove("openapi.json");
        assertEquals(Collections.emptySet(), missing);
    }

    @Test
    void everyNameHasItsConstant() {
        Set<String> breakpoints = each(Breakpoint.class.getFields(), CoverageTest::constant);
        breakpoints.addAll(each(Step.values(), Breakpoint::beforeStep));
        breakpoints.addAll(each(Step.values(), Breakpoint::afterStep));
        Set<String> expected = names("TrapSpec/properties/at/anyOf/0/enum");
        expected.removeAll(each(Step.values(), Breakpoint::beforeUndo));
        assertEquals(expected, breakpoints);

        expected = names("TrapSpec/properties/call/anyOf/0/enum");
        expected.removeAll(each(ZooKeeperOp.values(), Call::zooKeeper));
        assertEquals(expected, each(Call.class.getFields(), CoverageTest::constant));

        assertEquals(
                names("EventQuery/properties/kinds/items/enum"),
                each(EventKind.values(), EventKind::wireName));
        assertEquals(names("DiskOp/oneOf"), each(DiskOp.values(), Control::kebabCase));
        assertEquals(names("FileKind/oneOf"), each(FileKind.values(), Control::kebabCase));
        assertEquals(names("NodeState/oneOf"), each(NodeState.values(), Control::kebabCase));
    }

    @Test
    void everyFieldOfAReplyIsRead() {
        assertFields("EventRecord", Event.class);
        assertFields("TabletRecord", Event.Tablet.class);
        assertFields("Status", Status.class, "next_event");
        assertFields("NodeStatus", NodeStatus.class);
        assertFields("TableStatus", Status.Table.class);
        assertFields("TabletStatus", Status.Tablet.class);
        assertFields("LogStatus", Status.Log.class);
        assertFields("LinkStatus", Status.Link.class);
        assertFields("TransactionInfo", Status.Transaction.class);
        assertFields("SessionStatus", ZooKeeperControl.Session.class);
    }

    private static void assertFields(String name, Class<?> type, String... others) {
        Set<String> fields =
                each(
                        type.getDeclaredFields(),
                        field ->
                                field.isAnnotationPresent(SerializedName.class)
                                        ? field.getAnnotation(SerializedName.class).value()
                                        : FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES
                                                .translateName(field));
        Collections.addAll(fields, others);
        assertEquals(
                new TreeSet<>(schema(name + "/properties").getAsJsonObject().keySet()), fields);
    }
}
