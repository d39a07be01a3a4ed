package minicluster

// A Call is a kind of request. Those of HBase's clients are CallGet, CallScan, CallWrite, CallFlush,
// CallCompact and CallAdmin. All their mutations are writes, and all their scanners' calls are scans.
type Call string

// The values of [Call].
const (
	// Reads one row or cell.
	CallGet Call = "get"
	// Opens a scanner, and reads its first batch. Metadata lookups are scans of the metadata table.
	CallScan Call = "scan"
	// Reads the next batch of a Rust client's scanner. HBase's clients do that with a scan.
	CallNextBatch Call = "next-batch"
	// Renews a scanner's lease.
	CallRenewScanner Call = "renew-scanner"
	// Closes a scanner that is not exhausted.
	CallCloseScanner Call = "close-scanner"
	// Applies mutations.
	CallWrite Call = "write"
	// A change to the metadata table, or a conditional write of the Rust client's.
	CallConditionalWrite Call = "conditional-write"
	// An increment or an append of the Rust client's. Those of HBase's clients are writes.
	CallUpdate Call = "update"
	// Flushes a tablet.
	CallFlush Call = "flush"
	// Compacts a tablet.
	CallCompact Call = "compact"
	// The manager has a server read a tablet's files and settings again.
	CallRefresh Call = "refresh"
	// Asks a server which tablets it serves.
	CallStatus Call = "status"
	// Checks that a server answers.
	CallPing Call = "ping"
	// The manager asks a server which files it is reading or writing.
	CallPins Call = "pins"
	// The manager has a server load a tablet.
	CallLoad Call = "load"
	// The manager has a server unload a tablet.
	CallUnload Call = "unload"
	// The manager has a server without tablets exit.
	CallStop Call = "stop"
	// A client asks the manager for a table operation, or a server for a split.
	CallAdmin Call = "admin"
	// A server tells the manager that there are files to collect.
	CallCollect Call = "collect"
)

// CallZooKeeper is a request of one of the cluster's own nodes to ZooKeeper.
func CallZooKeeper(operation ZooKeeperOp) Call { return Call("zookeeper:" + operation) }

// A ZooKeeperOp is a kind of request in ZooKeeper's protocol.
type ZooKeeperOp string

// The values of [ZooKeeperOp].
const (
	ZooKeeperCreate               ZooKeeperOp = "create"
	ZooKeeperDelete               ZooKeeperOp = "delete"
	ZooKeeperSetData              ZooKeeperOp = "set-data"
	ZooKeeperSetACL               ZooKeeperOp = "set-acl"
	ZooKeeperCheck                ZooKeeperOp = "check"
	ZooKeeperMulti                ZooKeeperOp = "multi"
	ZooKeeperExists               ZooKeeperOp = "exists"
	ZooKeeperGetData              ZooKeeperOp = "get-data"
	ZooKeeperGetChildren          ZooKeeperOp = "get-children"
	ZooKeeperGetACL               ZooKeeperOp = "get-acl"
	ZooKeeperGetAllChildrenNumber ZooKeeperOp = "get-all-children-number"
	ZooKeeperGetEphemerals        ZooKeeperOp = "get-ephemerals"
	ZooKeeperMultiRead            ZooKeeperOp = "multi-read"
	ZooKeeperSync                 ZooKeeperOp = "sync"
	ZooKeeperAddWatch             ZooKeeperOp = "add-watch"
	ZooKeeperCheckWatches         ZooKeeperOp = "check-watches"
	ZooKeeperRemoveWatches        ZooKeeperOp = "remove-watches"
	ZooKeeperSetWatches           ZooKeeperOp = "set-watches"
	ZooKeeperAuth                 ZooKeeperOp = "auth"
	ZooKeeperWhoAmI               ZooKeeperOp = "who-am-i"
	ZooKeeperPing                 ZooKeeperOp = "ping"
	ZooKeeperClose                ZooKeeperOp = "close"
)

// A FileKind is a kind of file.
type FileKind string

// The values of [FileKind].
const (
	// Write-ahead logs.
	FileLog FileKind = "log"
	// Tables' sorted files.
	FileSorted FileKind = "sorted"
	// All, even those of imports and of your own nodes.
	FileAny FileKind = "any"
)

// A DiskOp is a call to the filesystem.
type DiskOp string

// The values of [DiskOp].
const (
	// Creates a file.
	DiskCreate DiskOp = "create"
	// Appends to a file.
	DiskAppend DiskOp = "append"
	// Syncs or closes a file.
	DiskSync DiskOp = "sync"
	// Opens a file for reading.
	DiskOpen DiskOp = "open"
	// Reads from a file.
	DiskRead DiskOp = "read"
	// Lists a directory.
	DiskList DiskOp = "list"
	// Renames a file.
	DiskRename DiskOp = "rename"
	// Deletes a file.
	DiskDelete DiskOp = "delete"
	// Recovers or acquires a lease.
	DiskLease DiskOp = "lease"
)
