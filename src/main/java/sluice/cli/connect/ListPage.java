package sluice.cli.connect;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import sluice.cli.terminal.Table;

/** One page of a list that may be far too long to show whole. */
public final class ListPage {
    @Mixin
    private RowLimit limit;

    @Option(names = "--cursor", paramLabel = "CURSOR", description = "Go on where an earlier page ended.")
    private @Nullable String cursor;

    public void show(RestOptions client, String path, Table table, String whenEmpty) {
        show(client, path, reply -> table.print(client.terminal(), reply.rows(), whenEmpty));
    }

    public void show(RestOptions client, String path, Consumer<Rest.Reply> forPeople) {
        show(client, path, UnaryOperator.identity(), forPeople);
    }

    /** @param addToFirst adds what belongs to the list as a whole, and so only to its first page */
    public void show(
            RestOptions client, String path, UnaryOperator<Rest.Reply> addToFirst, Consumer<Rest.Reply> forPeople) {
        Rest.Reply page = client.rest().get(Rest.with(Rest.with(path, "limit", limit.rows()), "cursor", cursor));
        Rest.Reply reply = cursor == null ? addToFirst.apply(page) : page;
        client.show(reply, () -> {
            forPeople.accept(reply);
            JsonNode meta = reply.json().path("meta");
            if (meta.hasNonNull("cursor")) {
                client.terminal()
                        .note("There are more. Add --cursor "
                                + meta.path("cursor").asText() + " for the next page.");
            }
        });
    }
}
