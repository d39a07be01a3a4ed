package minicluster.testkit;

/** A kind of request in ZooKeeper's protocol. */
public enum ZooKeeperOp {
    CREATE,
    DELETE,
    SET_DATA,
    SET_ACL,
    CHECK,
    MULTI,
    EXISTS,
    GET_DATA,
    GET_CHILDREN,
    GET_ACL,
    GET_ALL_CHILDREN_NUMBER,
    GET_EPHEMERALS,
    MULTI_READ,
    SYNC,
    ADD_WATCH,
    CHECK_WATCHES,
    REMOVE_WATCHES,
    SET_WATCHES,
    AUTH,
    WHO_AM_I,
    PING,
    CLOSE
}
