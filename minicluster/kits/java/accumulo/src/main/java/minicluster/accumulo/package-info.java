/**
 * Runs Accumulo's iterators and constraints for a minicluster. {@link
 * org.apache.accumulo.minicluster.MiniAccumuloCluster} starts an {@link
 * minicluster.accumulo.IteratorHost} by itself.
 */
package minicluster.accumulo;
