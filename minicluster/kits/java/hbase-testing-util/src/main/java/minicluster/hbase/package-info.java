/**
 * How the classes with HBase's names are carried out on a minicluster. Nothing in this package is
 * for applications, and any of it may change.
 */
package minicluster.hbase;
