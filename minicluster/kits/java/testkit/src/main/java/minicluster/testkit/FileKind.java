package minicluster.testkit;

/** A kind of file. */
public enum FileKind {
    /** Write-ahead logs. */
    LOG,
    /** Tables' sorted files. */
    SORTED,
    /** All, even those of imports and of your own nodes. */
    ANY
}
