package org.apache.accumulo.harness;

import java.util.Properties;
import org.apache.accumulo.cluster.ClusterUser;
import org.apache.accumulo.cluster.ClusterUsers;
import org.apache.accumulo.core.client.Accumulo;
import org.apache.accumulo.core.client.security.tokens.AuthenticationToken;
import org.apache.accumulo.core.conf.ClientProperty;

/** Takes the place of Accumulo's class, so that its subclasses use a cluster that is running. */
public abstract class SharedMiniClusterBase extends AccumuloITBase implements ClusterUsers {
    public static void startMiniCluster() {}

    public static void startMiniClusterWithConfig(MiniClusterConfigurationCallback ignored) {}

    public static void stopMiniCluster() {}

    public static boolean saslEnabled() {
        return false;
    }

    public static Properties getClientProps() {
        return Accumulo.newClientProperties().from(System.getProperty("accumulo.client")).build();
    }

    public static String getPrincipal() {
        return "root";
    }

    public static String getAdminPrincipal() {
        return getPrincipal();
    }

    public static String getRootPassword() {
        return ClientProperty.AUTH_TOKEN.getValue(getClientProps());
    }

    public static AuthenticationToken getToken() {
        return ClientProperty.getAuthenticationToken(getClientProps());
    }

    @Override
    public ClusterUser getAdminUser() {
        return new ClusterUser(getPrincipal(), getRootPassword());
    }

    @Override
    public ClusterUser getUser(int offset) {
        String name = getClass().getSimpleName() + "_" + testName() + "_" + offset;
        return new ClusterUser(name, name);
    }
}
