import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The balancer's switch. Every other check needs it off, so this runs apart from them. */
class Balancer extends Checks {
    @Test
    void theSwitchReturnsItsLastPosition() throws IOException {
        assertFalse(admin.isBalancerEnabled());
        assertFalse(admin.getClusterMetrics().getBalancerOn());
        assertFalse(admin.balance());
        assertFalse(admin.balancerSwitch(true, false));
        assertTrue(admin.isBalancerEnabled());
        assertTrue(admin.balancerSwitch(false, true));
    }
}
