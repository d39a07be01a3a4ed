package minicluster.hbase;

/** The exceptions for what only a real HBase has. */
public final class Unsupported {
    private Unsupported() {}

    /** For a method that reaches into a server. */
    public static UnsupportedOperationException internals(String method) {
        return needs(method, "the internals of an HBase server");
    }

    /** For a method that needs HDFS. */
    public static UnsupportedOperationException hdfs(String method) {
        return needs(method, "HDFS");
    }

    /** For a method that needs something else. */
    public static UnsupportedOperationException needs(String method, String thing) {
        return new UnsupportedOperationException(
                method
                        + " needs "
                        + thing
                        + ", which minicluster-hbase-testing-util does not have. Its cluster is a minicluster in another process.");
    }
}
