package minicluster.accumulo;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.accumulo.core.data.Mutation;
import org.apache.accumulo.core.data.TableId;
import org.apache.accumulo.core.data.TabletId;
import org.apache.accumulo.core.data.constraints.Constraint;
import org.apache.accumulo.core.dataImpl.KeyExtent;
import org.apache.accumulo.core.dataImpl.TabletIdImpl;
import org.apache.accumulo.core.security.AuthorizationContainer;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.hadoop.io.Text;

/**
 * Checks mutations against a table's constraints. Where a constraint cannot be loaded or throws,
 * the violation has the class, the code and the text that Accumulo's clients would be sent.
 */
final class Constraints {
    private static final Violation NOT_LOADED =
            new Violation(
                    "org.apache.accumulo.tserver.constraints.UnsatisfiableConstraint",
                    -1,
                    "Failed to load constraints, not accepting mutations.");

    /** Their codes are -1, -2 and -3. */
    private static final List<Class<?>> KNOWN_FAILURES =
            List.of(
                    NullPointerException.class,
                    ArrayIndexOutOfBoundsException.class,
                    NumberFormatException.class);

    private Constraints() {}

    static Outgoing check(Incoming request, Classes classes) {
        List<Constraint> constraints = load(request.list(Incoming::string), classes);
        Write write = new Write(request);
        Outgoing reply = new Outgoing(Outgoing.Kind.DONE);
        for (Mutation mutation : request.list(Constraints::mutation)) {
            List<Violation> violations = new ArrayList<>();
            if (constraints == null) {
                violations.add(NOT_LOADED);
            } else {
                constraints.forEach(constraint -> check(constraint, write, mutation, violations));
            }
            reply.list(
                    violations,
                    (out, it) -> out.string(it.constraint).count(it.code).string(it.text));
        }
        return reply;
    }

    /** Returns null unless all can be loaded. */
    private static List<Constraint> load(List<String> names, Classes classes) {
        try {
            List<Constraint> constraints = new ArrayList<>();
            for (String name : names) {
                constraints.add(classes.instantiate(name, Constraint.class));
            }
            return constraints;
        } catch (ReflectiveOperationException | ClassCastException failure) {
            IteratorHost.LOG.error("Cannot load the constraints {}", names, failure);
            return null;
        }
    }

    private static void check(
            Constraint constraint, Write write, Mutation mutation, List<Violation> violations) {
        String name = constraint.getClass().getName();
        try {
            for (short code :
                    Objects.requireNonNullElse(
                            constraint.check(write, mutation), List.<Short>of())) {
                violations.add(new Violation(name, code, constraint.getViolationDescription(code)));
            }
        } catch (RuntimeException failure) {
            IteratorHost.LOG.warn("The constraint {} has failed", name, failure);
            Class<?> kind =
                    KNOWN_FAILURES.stream()
                            .filter(it -> it.isInstance(failure))
                            .findAny()
                            .orElse(null);
            int code = kind == null ? -100 : -1 - KNOWN_FAILURES.indexOf(kind);
            String thrown = kind == null ? "some Exception" : kind.getSimpleName();
            violations.add(new Violation(name, code, "CONSTRAINT FAILED : threw " + thrown));
        }
    }

    private static Mutation mutation(Incoming fields) {
        Mutation mutation = new Mutation(fields.bytes());
        for (int left = fields.count(); left > 0; left--) {
            Mutation.TimestampOptions column =
                    mutation.at()
                            .family(fields.bytes())
                            .qualifier(fields.bytes())
                            .visibility(fields.bytes());
            Mutation.MutationOptions change =
                    fields.flag() ? column.timestamp(fields.number()) : column;
            if (fields.flag()) {
                change.put(fields.bytes());
            } else {
                change.delete();
            }
        }
        return mutation;
    }

    private static final class Violation {
        final String constraint;
        final int code;
        final String text;

        Violation(String constraint, int code, String text) {
            this.constraint = constraint;
            this.code = code;
            this.text = Objects.requireNonNullElse(text, "");
        }
    }

    /** Who writes where. Constraints of the deprecated kind cast it to their own interface. */
    @SuppressWarnings("deprecation")
    private static final class Write
            implements org.apache.accumulo.core.constraints.Constraint.Environment {
        private final KeyExtent extent;
        private final String user;
        private final Authorizations authorizations;

        Write(Incoming fields) {
            TableId table = TableId.of(fields.string());
            Text end = fields.optional(it -> new Text(it.bytes()));
            extent = new KeyExtent(table, end, fields.optional(it -> new Text(it.bytes())));
            user = fields.string();
            authorizations = new Authorizations(fields.list(Incoming::bytes));
        }

        @Override
        public KeyExtent getExtent() {
            return extent;
        }

        @Override
        public TabletId getTablet() {
            return new TabletIdImpl(extent);
        }

        @Override
        public String getUser() {
            return user;
        }

        @Override
        public AuthorizationContainer getAuthorizationsContainer() {
            return authorizations;
        }
    }
}
