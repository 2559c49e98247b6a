package sluice.mqtt.connection;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import sluice.engine.client.RetainedPages;
import sluice.memory.Account;
import sluice.memory.MemoryUse;
import sluice.session.Subscription;

/** Sends new subscriptions their retained messages, a page at a time and no faster than the client takes them. */
@SuppressWarnings("FutureReturnValueIgnored") // each page's callback handles both outcomes
final class RetainedFeed {
    private record Cursor(Subscription subscription, RetainedPages.Position next) {}

    private static final int MAX_PAGE = 500;
    private static final long PAUSE_MS = 5;
    private static final long BLOCKED_PAUSE_MS = 50;

    private final Client client;
    private final Map<String, Cursor> byFilter = new LinkedHashMap<>(0);
    private final Account memory;
    private boolean running;

    RetainedFeed(Client client) {
        this.client = client;
        memory = client.broker.memory(MemoryUse.SUBSCRIBERS).open();
    }

    /** Completes on the event loop once the first page is waiting to be sent, ahead of anything published later. A page that has to wait for memory follows afterwards. */
    CompletableFuture<Void> start(Subscription subscription) {
        if (!client.session.retained().mayBeAny()) {
            return CompletableFuture.completedFuture(null);
        }
        Cursor cursor = new Cursor(subscription, RetainedPages.Position.START);
        byFilter.put(subscription.filter(), cursor);
        return readPageIfRoom(cursor)
                .whenComplete((moved, failure) -> goOn(PAUSE_MS))
                .thenApply(moved -> null);
    }

    void stop(String filter) {
        byFilter.remove(filter);
    }

    void end() {
        memory.close();
    }

    private void goOn(long pauseMs) {
        if (!running && !byFilter.isEmpty() && !client.connection.isClosing()) {
            running = true;
            client.connection.schedule(pauseMs, this::readNextPage);
        }
    }

    private void readNextPage() {
        CompletableFuture<Boolean> page = CompletableFuture.completedFuture(false);
        if (byFilter.isEmpty() || room() <= 0) {
            memory.withdraw();
        } else {
            page = readPageIfRoom(byFilter.values().iterator().next());
        }
        page.thenAccept(moved -> {
            running = false;
            goOn(moved ? PAUSE_MS : BLOCKED_PAUSE_MS);
        });
    }

    /** Completes with whether it got any further. */
    private CompletableFuture<Boolean> readPageIfRoom(Cursor cursor) {
        long bytes = cursor.next().bytes();
        return memory.tryTake(bytes)
                ? readPage(cursor).whenComplete((moved, failure) -> memory.release(bytes))
                : CompletableFuture.completedFuture(false);
    }

    private CompletableFuture<Boolean> readPage(Cursor cursor) {
        Subscription subscription = cursor.subscription();
        return client.session
                .retained()
                .send(client.clientId(), client, subscription, cursor.next(), room())
                .handleAsync(
                        (next, failure) -> {
                            if (failure != null) {
                                client.dropped(Failures.refusalIn(failure).getMessage());
                                return false;
                            }
                            if (next.isEmpty()) {
                                return byFilter.remove(subscription.filter(), cursor);
                            }
                            byFilter.replace(subscription.filter(), cursor, new Cursor(subscription, next.get()));
                            return !Arrays.equals(
                                            cursor.next().key(), next.get().key())
                                    || next.get().bytes() > cursor.next().bytes();
                        },
                        client.connection);
    }

    /** Half of what may wait is left for live messages. */
    private int room() {
        MemoryLane memory = client.outbox.memory;
        int half = (client.broker.limits().sessions().maxWaiting() + 1) / 2;
        return memory.isLight() ? Math.min(MAX_PAGE, half - memory.size()) : 0;
    }
}
