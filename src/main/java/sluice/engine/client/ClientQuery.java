package sluice.engine.client;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import sluice.session.ConnectionInfo;

/**
 * Which clients to list. A filter that is null or empty lets all through.
 *
 * @param likeClientId a part of the client id, in any case
 * @param protocolLevel 3, 4 or 5
 * @param page from 1
 */
public record ClientQuery(
        List<String> clientIds,
        List<String> usernames,
        @Nullable String likeClientId,
        @Nullable String likeUsername,
        @Nullable String ipAddress,
        @Nullable Boolean connected,
        @Nullable Integer protocolLevel,
        @Nullable Boolean cleanStart,
        Order order,
        int page,
        int limit) {

    public enum Order {
        CLIENTID,
        /** The most messages waiting first. */
        BACKLOG
    }

    public static ClientQuery all(Order order, int page, int limit) {
        return new ClientQuery(List.of(), List.of(), null, null, null, null, null, null, order, page, limit);
    }

    boolean matches(String clientId, ConnectionInfo connectionInfo, boolean isConnected) {
        return (clientIds.isEmpty() || clientIds.contains(clientId))
                && (usernames.isEmpty() || usernames.contains(connectionInfo.username()))
                && (likeClientId == null || holds(clientId, likeClientId))
                && (likeUsername == null || holds(connectionInfo.username(), likeUsername))
                && (ipAddress == null || ipAddress.equals(connectionInfo.host()))
                && (connected == null || connected == isConnected)
                && (protocolLevel == null || protocolLevel == connectionInfo.protocolLevel())
                && (cleanStart == null || cleanStart == connectionInfo.cleanStart());
    }

    private static boolean holds(String text, String part) {
        return text.toLowerCase(Locale.ROOT).contains(part.strip().toLowerCase(Locale.ROOT));
    }

    long skipped() {
        return (page - 1L) * limit;
    }

    Comparator<ShardClients.Rank> comparator() {
        Comparator<ShardClients.Rank> byId = Comparator.comparing(ShardClients.Rank::clientId);
        return order == Order.BACKLOG
                ? Comparator.comparingLong(ShardClients.Rank::waiting)
                        .reversed()
                        .thenComparing(byId)
                : byId;
    }
}
