import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RegionInfoBuilder;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.client.TableState;
import org.apache.hadoop.hbase.filter.BinaryPrefixComparator;
import org.apache.hadoop.hbase.filter.Filter;
import org.apache.hadoop.hbase.filter.RowFilter;
import org.apache.hadoop.hbase.util.Bytes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code hbase:meta}, as the locator reads it and as a table. */
class Catalog extends Checks {
    private static final byte[] INFO = HConstants.CATALOG_FAMILY;

    /** Some sort below the comma in a region's name, and one holds a comma. */
    private static final List<String> STARTS =
            List.of("", "\\x00", "!", "a", "a!", "a,b", "a-", "\\xFF");

    private TableName name;
    private RegionLocator locator;
    private Table meta;

    @BeforeAll
    void createSharedTable() throws IOException {
        name = createTable(STARTS.stream().skip(1).toArray(String[]::new)).getName();
        // A neighbour in the catalog, whose rows must not be taken for this table's.
        createTable(
                TableDescriptorBuilder.newBuilder(TableName.valueOf(name + "-"))
                        .setColumnFamily(family(F).build())
                        .build());
        locator = connection.getRegionLocator(name);
        meta = connection.getTable(TableName.META_TABLE_NAME);
    }

    private Scan regionRows() {
        return new Scan()
                .addFamily(INFO)
                .withStartRow(bytes(name + ",,"))
                .withStopRow(bytes(name + " ,,"));
    }

    @Test
    void regionsCoverAllKeysInOrder() throws IOException {
        assertEquals(STARTS, Stream.of(locator.getStartKeys()).map(Checks::text).toList());
        List<String> ends = new ArrayList<>(STARTS);
        Collections.rotate(ends, -1);
        assertEquals(ends, Stream.of(locator.getEndKeys()).map(Checks::text).toList());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "'' | ''",
                "\\x00 | \\x00",
                "\\x01 | \\x00",
                ", | !",
                "a | a",
                "a\\x00 | a",
                "a, | a!",
                "a,b | a,b",
                "a,b,9 | a,b",
                "z | a-",
                "\\xFF\\xFF | \\xFF"
            })
    void aRowIsFoundInItsRegion(String row, String start) throws IOException {
        assertEquals(
                start, text(locator.getRegionLocation(bytes(row), true).getRegion().getStartKey()));
    }

    @Test
    void eachRegionIsOnTheServerThatTheCatalogNames() throws IOException {
        for (HRegionLocation location : locator.getAllRegionLocations()) {
            assertTrue(
                    admin.getRegions(location.getServerName()).contains(location.getRegion()),
                    location::toString);
        }
    }

    @Test
    void aRowDescribesItsRegionAndServer() throws Exception {
        List<Result> rows = results(meta, regionRows());
        List<HRegionLocation> locations = locator.getAllRegionLocations();
        assertEquals(STARTS.size(), rows.size());
        for (int i = 0; i < rows.size(); i++) {
            Result row = rows.get(i);
            RegionInfo region =
                    RegionInfo.parseFrom(row.getValue(INFO, HConstants.REGIONINFO_QUALIFIER));
            assertEquals(STARTS.get(i), text(region.getStartKey()));
            assertEquals(text(region.getRegionName()), text(row.getRow()));
            ServerName server = locations.get(i).getServerName();
            assertEquals(
                    server.getAddress().toString(),
                    text(row.getValue(INFO, HConstants.SERVER_QUALIFIER)));
            assertEquals(
                    server.getStartCode(),
                    Bytes.toLong(row.getValue(INFO, HConstants.STARTCODE_QUALIFIER)));
            assertEquals("OPEN", text(row.getValue(INFO, HConstants.STATE_QUALIFIER)));
        }
    }

    @Test
    void theCatalogIsReadLikeAnyTable() throws IOException {
        List<Result> all = results(meta, regionRows());
        assertEquals(rows(all), rows(meta, regionRows().setCaching(1)));
        assertEquals(rows(all.subList(0, 3)), rows(meta, regionRows().setLimit(3)));
        Filter named =
                new RowFilter(CompareOperator.EQUAL, new BinaryPrefixComparator(bytes(name + ",")));
        assertEquals(rows(all), rows(meta, new Scan().setFilter(named)));
        assertEquals(
                1,
                meta.get(new Get(all.get(2).getRow()).addColumn(INFO, HConstants.SERVER_QUALIFIER))
                        .size());
    }

    @Test
    void aTablesRowHoldsItsState() throws Exception {
        byte[] state =
                meta.get(new Get(name.getName()))
                        .getValue(HConstants.TABLE_FAMILY, HConstants.TABLE_STATE_QUALIFIER);
        assertTrue(TableState.parseFrom(name, state).isEnabled());
    }

    @Test
    void theCatalogItselfIsLocatedAndDescribed() throws IOException {
        HRegionLocation location = meta.getRegionLocator().getRegionLocation(new byte[0]);
        assertEquals(RegionInfoBuilder.FIRST_META_REGIONINFO, location.getRegion());
        assertTrue(admin.getRegionServers().contains(location.getServerName()));
        assertTrue(admin.tableExists(meta.getName()));
        assertTrue(admin.getDescriptor(meta.getName()).hasColumnFamily(INFO));
    }
}
