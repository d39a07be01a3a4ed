import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.DoNotRetryIOException;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.shaded.protobuf.ProtobufUtil;
import org.apache.hadoop.hbase.shaded.protobuf.generated.HBaseProtos;
import org.junit.jupiter.api.Test;

/** Namespaces, and {@code hbase:namespace}. */
class Namespaces extends Checks {
    private String createNamespace() throws IOException {
        String name = freshName();
        admin.createNamespace(
                NamespaceDescriptor.create(name).addConfiguration("owner", "ada").build());
        return name;
    }

    private Table createTableNamed(String namespace, String name) throws IOException {
        return createTable(
                TableDescriptorBuilder.newBuilder(TableName.valueOf(namespace, name))
                        .setColumnFamily(family(F).build())
                        .build());
    }

    @Test
    void aNamespaceIsListedBesideTheBuiltInOnes() throws IOException {
        List<String> expected = List.of("default", "hbase", createNamespace());
        assertTrue(List.of(admin.listNamespaces()).containsAll(expected));
        assertTrue(
                Stream.of(admin.listNamespaceDescriptors())
                        .map(NamespaceDescriptor::getName)
                        .toList()
                        .containsAll(expected));
    }

    @Test
    void itsConfigurationIsKeptAndReplaced() throws IOException {
        String name = createNamespace();
        assertEquals(Map.of("owner", "ada"), admin.getNamespaceDescriptor(name).getConfiguration());
        admin.modifyNamespace(
                NamespaceDescriptor.create(name).addConfiguration("team", "b").build());
        assertEquals(Map.of("team", "b"), admin.getNamespaceDescriptor(name).getConfiguration());
    }

    @Test
    void tablesOfOneNameInTwoNamespacesAreApart() throws IOException {
        String namespace = createNamespace();
        String name = freshName();
        Table inside = createTableNamed(namespace, name);
        Table outside = createTableNamed("default", name);
        inside.put(put("in", "f:q=1"));
        outside.put(put("out", "f:q=1"));
        assertEquals("in", rows(inside, new Scan()));
        assertEquals("out", rows(outside, new Scan()));

        assertEquals(
                List.of(inside.getName()), List.of(admin.listTableNamesByNamespace(namespace)));
        assertEquals(
                List.of(inside.getDescriptor()),
                admin.listTableDescriptorsByNamespace(bytes(namespace)));
        List<TableName> inDefault = List.of(admin.listTableNamesByNamespace("default"));
        assertTrue(inDefault.contains(outside.getName()));
        assertFalse(inDefault.contains(inside.getName()));
    }

    @Test
    void onlyAnEmptyNamespaceIsDeleted() throws IOException {
        String namespace = createNamespace();
        TableName table = createTableNamed(namespace, "t").getName();
        assertThrows(DoNotRetryIOException.class, () -> admin.deleteNamespace(namespace));
        admin.disableTable(table);
        admin.deleteTable(table);
        admin.deleteNamespace(namespace);
        assertFalse(List.of(admin.listNamespaces()).contains(namespace));
    }

    @Test
    void theNamespaceTableHasARowForEach() throws IOException {
        String name = createNamespace();
        Table namespaces = connection.getTable(TableName.valueOf("hbase:namespace"));
        assertTrue(
                List.of(rows(namespaces, new Scan()).split(" "))
                        .containsAll(List.of("default", "hbase", name)));
        byte[] stored = namespaces.get(new Get(bytes(name))).getValue(bytes("info"), bytes("d"));
        NamespaceDescriptor descriptor =
                ProtobufUtil.toNamespaceDescriptor(
                        HBaseProtos.NamespaceDescriptor.parseFrom(stored));
        assertEquals(Map.of("owner", "ada"), descriptor.getConfiguration());
    }
}
