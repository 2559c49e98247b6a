package sluice.engine.publish;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Shards;
import sluice.engine.runtime.RetryingTask;
import sluice.engine.state.OriginToken;
import sluice.engine.state.PublishResult;
import sluice.engine.state.ShardState;
import sluice.message.Message;
import sluice.session.stored.DueMessages;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.ThrottledLog;

/** Publishes the wills or client events that a shard has stored as due, a page at a time, and deletes each page once every shard has it. */
public final class DuePublisher {
    /** Each is published in its own order, so a client that waits for its will does not wait for events. */
    public enum Line {
        WILLS("wills", "will_refused", ShardState::dueWills),
        CLIENT_EVENTS(
                "events", "client_event_refused", state -> state.presence().due());

        private final String sender;
        private final String refused;

        @SuppressWarnings("ImmutableEnumChecker") // it holds no state
        private final Function<ShardState, DueMessages> messages;

        Line(String sender, String refused, Function<ShardState, DueMessages> messages) {
            this.sender = sender;
            this.refused = refused;
            this.messages = messages;
        }
    }

    /** How long a client that comes back waits for its will to go first. */
    private static final long PATIENCE_MS = 5000;

    private final Line line;
    private final Shards shards;
    private final Publisher publisher;
    private final ThrottledLog log;
    private final RetryingTask task;
    private volatile boolean failing;

    DuePublisher(Line line, int shard, Shards shards, Publisher publisher, ThrottledLog log) {
        this.line = line;
        this.shards = shards;
        this.publisher = publisher;
        this.log = log;
        task = new RetryingTask(
                () -> publishAll(shards.get(shard)).whenComplete((done, failure) -> failing = failure != null),
                shards.scheduler(),
                shards.background());
    }

    public void request() {
        task.request();
    }

    /** Completes once the messages that are due have been published, or are overdue. */
    public CompletableFuture<?> published() {
        return failing
                ? CompletableFuture.completedFuture(null)
                : shards.scheduler().within(PATIENCE_MS, task.done());
    }

    /** It waits until the shard takes clients, since only then does this node know all queues and subscribers. */
    private CompletableFuture<Void> publishAll(LocalShard home) {
        return home.clients()
                .opened()
                .thenCompose(
                        opened -> home.ask(state -> line.messages.apply(state).oldest()))
                .thenCompose(page ->
                        page.messages().isEmpty() ? CompletableFuture.completedFuture(false) : publish(home, page))
                .thenCompose(more -> more ? publishAll(home) : CompletableFuture.completedFuture(null));
    }

    /** Gives whether more messages are left. */
    private CompletableFuture<Boolean> publish(LocalShard home, DueMessages.Page page) {
        List<Integer> numbers =
                IntStream.range(0, page.messages().size()).boxed().toList();
        Resend resend = new Resend(new OriginToken(line.sender + " " + home.number(), page.first()), numbers);
        return publisher.channelAt(home).publish(page.messages(), resend).thenCompose(results -> {
            numbers.forEach(number ->
                    check(page.messages().get(number), results.get(number).problem()));
            return home.ask(state -> line.messages.apply(state).remove(page));
        });
    }

    private void check(Message message, PublishResult.@Nullable Problem problem) {
        if (problem != null && problem.cause() == PublishResult.Cause.UNKNOWN) {
            throw new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, problem.reason());
        }
        if (problem != null) {
            log.warn(line.refused, () -> "topic=" + Text.quote(message.topic()) + " " + problem.reason());
        }
    }

    public void close() {
        task.close();
    }
}
