// Package minicluster starts an HBase-style cluster from a test, and breaks it on request.
//
//	cluster := minicluster.Start(t)
//	client := gohbase.NewClient(cluster.ZooKeeper)
//	// create a table, and put
//	cluster.ServerFor("users", "ada").Kill()
//	// get
//
// The cluster is a child process, and each method here is one of its commands under /v1. A command
// that fails ends the test, as [testing.T.Fatal] does, so call them from the test's own goroutine.
// One that waits gives up after the cluster's operation timeout, and says what was in the way.
//
// A row is a string that can hold any bytes.
package minicluster
