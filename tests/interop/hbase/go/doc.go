// Package hbase checks minicluster's HBase front end with the unmodified gohbase client.
//
// Each test starts a cluster of its own with the minicluster on the PATH. If HBASE_ZOOKEEPER holds
// the ZooKeeper address of a real HBase, the tests run against that instead, which shows that they
// expect what HBase does. Those that need minicluster's own commands are then skipped.
package hbase
