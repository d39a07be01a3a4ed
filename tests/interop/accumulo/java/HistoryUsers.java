import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.apache.accumulo.core.client.AccumuloClient;
import org.apache.accumulo.core.client.BatchScanner;
import org.apache.accumulo.core.client.BatchWriter;
import org.apache.accumulo.core.client.ConditionalWriter;
import org.apache.accumulo.core.client.admin.SecurityOperations;
import org.apache.accumulo.core.client.admin.TableOperations;
import org.apache.accumulo.core.client.security.tokens.PasswordToken;
import org.apache.accumulo.core.data.Condition;
import org.apache.accumulo.core.data.ConditionalMutation;
import org.apache.accumulo.core.data.Mutation;
import org.apache.accumulo.core.data.Range;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.accumulo.core.security.NamespacePermission;
import org.apache.accumulo.core.security.SystemPermission;
import org.apache.accumulo.core.security.TablePermission;
import org.apache.hadoop.io.Text;

/** The steps of a history that change what its guest may do, and in which the guest tries. */
final class HistoryUsers {
    private final History history;
    private final String name;

    HistoryUsers(History history) {
        this.history = history;
        name = history.namespace;
    }

    void step() throws Exception {
        if (history.oneIn(3)) {
            change();
        }
        for (int left = 3; left > 0; left--) {
            if (history.oneIn(3)) {
                tryUsers();
            } else {
                tryTables();
            }
        }
    }

    private void change() throws Exception {
        SecurityOperations security = history.root.securityOperations();
        String table = history.table;
        SystemPermission system = history.pick(SystemPermission.values());
        NamespacePermission shared = history.pick(NamespacePermission.values());
        TablePermission own = history.pick(TablePermission.values());
        Authorizations labels = history.labels();
        switch (history.random.nextInt(8)) {
            case 0 ->
                    history.configure(
                            "grant System." + system,
                            () -> security.grantSystemPermission(name, system));
            case 1 ->
                    history.configure(
                            "revoke System." + system,
                            () -> security.revokeSystemPermission(name, system));
            case 2 ->
                    history.configure(
                            "grant Namespace." + shared,
                            () -> security.grantNamespacePermission(name, name, shared));
            case 3 ->
                    history.configure(
                            "revoke Namespace." + shared,
                            () -> security.revokeNamespacePermission(name, name, shared));
            case 4, 5 ->
                    history.configure(
                            "grant Table." + own,
                            () -> security.grantTablePermission(name, table, own));
            case 6 ->
                    history.configure(
                            "revoke Table." + own,
                            () -> security.revokeTablePermission(name, table, own));
            default ->
                    history.configure(
                            "authorize " + labels,
                            () -> security.changeUserAuthorizations(name, labels));
        }
        history.ask("has Table." + own, () -> security.hasTablePermission(name, table, own));
    }

    private void tryTables() throws Exception {
        AccumuloClient guest = history.guest;
        TableOperations tables = guest.tableOperations();
        String table = history.table;
        String spare = name + ".spare";
        Authorizations labels = history.labels();
        switch (history.random.nextInt(14)) {
            case 0 ->
                    history.ask(
                            "guest scans with " + labels,
                            () -> guest.createScanner(table, labels).stream().count());
            case 1 ->
                    history.ask(
                            "guest batch scans with " + labels,
                            () -> {
                                try (BatchScanner scanner =
                                        guest.createBatchScanner(table, labels)) {
                                    scanner.setRanges(List.of(new Range()));
                                    return scanner.stream().count();
                                }
                            });
            case 2 ->
                    history.act(
                            "guest writes",
                            () -> {
                                try (BatchWriter writer = guest.createBatchWriter(table)) {
                                    writer.addMutation(
                                            new Mutation("c")
                                                    .at()
                                                    .family("g")
                                                    .qualifier("guest")
                                                    .put("1"));
                                }
                            });
            case 3 ->
                    history.ask(
                            "guest writes on a condition",
                            () -> {
                                ConditionalMutation mutation =
                                        new ConditionalMutation("c", new Condition("g", "guest"));
                                mutation.put("g", "guest", "2");
                                try (ConditionalWriter writer =
                                        guest.createConditionalWriter(table)) {
                                    return writer.write(mutation).getStatus();
                                }
                            });
            case 4 -> {
                history.epoch++;
                history.act("guest flushes", () -> tables.flush(table, null, null, true));
            }
            case 5 ->
                    history.ask(
                            "guest reads properties",
                            () -> tables.getTableProperties(table).size());
            case 6 ->
                    history.act(
                            "guest removes a property",
                            () -> tables.removeProperty(table, "table.custom.none"));
            case 7 -> history.act("guest puts the table online", () -> tables.online(table, true));
            case 8 ->
                    history.act("guest cancels compactions", () -> tables.cancelCompaction(table));
            case 9 ->
                    history.ask(
                            "guest reads the system's properties",
                            () -> guest.instanceOperations().getSystemConfiguration().isEmpty());
            case 10 ->
                    history.ask(
                            "guest reads the namespace's properties",
                            () -> guest.namespaceOperations().getNamespaceProperties(name));
            case 11 ->
                    history.act(
                            "guest creates a table",
                            () -> {
                                tables.create(spare);
                                history.root.tableOperations().delete(spare);
                            });
            default -> {
                history.root.tableOperations().create(spare);
                switch (history.random.nextInt(7)) {
                    case 0 -> history.act("guest deletes a table", () -> tables.delete(spare));
                    case 1 -> history.act("guest renames", () -> tables.rename(spare, spare + "2"));
                    case 2 ->
                            history.act(
                                    "guest clones",
                                    () ->
                                            tables.clone(
                                                    spare,
                                                    spare + "2",
                                                    false,
                                                    Map.of(),
                                                    new TreeSet<>()));
                    case 3 -> history.act("guest merges", () -> tables.merge(spare, null, null));
                    case 4 ->
                            history.act(
                                    "guest deletes rows",
                                    () -> tables.deleteRows(spare, null, null));
                    case 5 ->
                            history.act(
                                    "guest compacts",
                                    () -> tables.compact(spare, null, null, false, true));
                    default ->
                            history.act(
                                    "guest splits",
                                    () ->
                                            tables.addSplits(
                                                    spare, new TreeSet<>(List.of(new Text("m")))));
                }
                for (String left :
                        history.root.tableOperations().list().subSet(spare, spare + "~")) {
                    history.root.tableOperations().delete(left);
                }
            }
        }
    }

    private void tryUsers() throws Exception {
        SecurityOperations security =
                (history.oneIn(3) ? history.root : history.guest).securityOperations();
        String whom = history.pick(name, "root", "nobody");
        String about =
                " about "
                        + whom
                        + " by "
                        + (security == history.root.securityOperations() ? "root" : "guest");
        switch (history.random.nextInt(8)) {
            case 0 ->
                    history.ask(
                            "authorizations" + about, () -> security.getUserAuthorizations(whom));
            case 1 ->
                    history.ask(
                            "a wrong password" + about,
                            () -> security.authenticateUser(whom, new PasswordToken("wrong")));
            case 2 ->
                    history.ask(
                            "a system permission" + about,
                            () -> security.hasSystemPermission(whom, SystemPermission.GRANT));
            case 3 ->
                    history.ask(
                            "a table permission" + about,
                            () ->
                                    security.hasTablePermission(
                                            whom, history.table, TablePermission.READ));
            case 4 ->
                    history.configure(
                            "grant" + about,
                            () ->
                                    security.grantTablePermission(
                                            whom, history.table, TablePermission.GET_SUMMARIES));
            case 5 ->
                    history.act(
                            "create again" + about,
                            () -> security.createLocalUser(name, new PasswordToken(name)));
            case 6 ->
                    history.act(
                            "drop" + about,
                            () -> security.dropLocalUser(whom.equals(name) ? "nobody" : whom));
            default ->
                    history.act(
                            "grant on no table" + about,
                            () ->
                                    security.grantTablePermission(
                                            whom, name + ".absent", TablePermission.READ));
        }
    }
}
