package sluice.engine.metadata;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What every node knows of the bans. Immutable.
 *
 * @param clientIds when the ban on each ends; likewise the other two
 */
public record BanList(Map<String, Long> clientIds, Map<String, Long> usernames, Map<String, Long> hosts) {
    public static final BanList EMPTY = of(List.of());

    public static BanList of(Collection<Ban> bans) {
        return new BanList(ends(bans, Ban.As.CLIENTID), ends(bans, Ban.As.USERNAME), ends(bans, Ban.As.PEERHOST));
    }

    private static Map<String, Long> ends(Collection<Ban> bans, Ban.As as) {
        return bans.stream()
                .filter(ban -> ban.target().as() == as)
                .collect(Collectors.toMap(ban -> ban.target().who(), Ban::untilMs));
    }

    /** @param host an IP address, in any spelling */
    public boolean covers(String clientId, String username, String host, long wallMs) {
        return clientIds.getOrDefault(clientId, 0L) > wallMs
                || usernames.getOrDefault(username, 0L) > wallMs
                || (!hosts.isEmpty() && hosts.getOrDefault(shortest(host), 0L) > wallMs);
    }

    private static String shortest(String host) {
        InetAddress address = host.indexOf(':') < 0 ? null : NetUtil.createInetAddressFromIpAddressString(host);
        return address == null ? host : NetUtil.toAddressString(address);
    }
}
