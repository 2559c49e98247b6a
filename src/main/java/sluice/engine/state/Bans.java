package sluice.engine.state;

import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Ban;
import sluice.engine.metadata.BanList;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.ShardContext;
import sluice.record.ShardId;
import sluice.setting.Problem;
import sluice.setting.Refusal;

/** The bans, which the first shard stores. One that has ended counts for nothing, and is deleted with the next change. */
public final class Bans {
    public static final int MAX_BANS = 10_000;

    /** Of all names and addresses together, since each change sends them to every node. */
    public static final int MAX_CHARS = 1_000_000;

    private static final byte[] PREFIX = Kind.BAN.key().toBytes();

    private final ShardContext context;
    private final Consumer<BanList> onChange;
    private final Map<Ban.Target, Ban> bans = new HashMap<>();

    Bans(ShardContext context, Consumer<BanList> onChange) {
        this.context = context;
        this.onChange = onChange;
        if (context.shardId().shard() == ShardId.FIRST) {
            context.records().forEach(PREFIX, row -> {
                ByteReader key = row.keyAfter(PREFIX);
                ByteReader in = new ByteReader(row.value());
                Ban.Target target = new Ban.Target(Ban.As.valueOf(key.getText()), key.getText());
                bans.put(target, new Ban(target, in.getText(), in.getText(), in.getLong(), in.getLong()));
            });
            onChange.accept(BanList.of(bans.values()));
        }
    }

    public Stream<Ban> inForce() {
        return bans.values().stream().filter(this::isInForce);
    }

    private boolean isInForce(@Nullable Ban ban) {
        return ban != null && ban.untilMs() > context.wallMs();
    }

    /** @throws Refusal if there is one on that target already, or no room for another */
    public void add(Ban ban) {
        if (isInForce(bans.get(ban.target()))) {
            throw new Refusal(Refusal.Code.ALREADY_EXISTS, Problem.BANNED_ALREADY.with(ban.target()));
        }
        IntSummaryStatistics chars =
                inForce().mapToInt(each -> each.target().who().length()).summaryStatistics();
        if (chars.getCount() >= MAX_BANS || chars.getSum() + ban.target().who().length() > MAX_CHARS) {
            throw Refusal.badRequest("There may be " + MAX_BANS + " bans, whose names have " + MAX_CHARS
                    + " characters in all. Remove some, or take away those clients' logins.");
        }
        deleteEnded();
        bans.put(ban.target(), ban);
        context.records()
                .put(
                        key(ban.target()),
                        new ByteWriter(64)
                                .putText(ban.by())
                                .putText(ban.reason())
                                .putLong(ban.atMs())
                                .putLong(ban.untilMs())
                                .toBytes());
        announce();
    }

    /** @throws Refusal if there is none */
    public void remove(Ban.Target target) {
        if (!isInForce(bans.get(target))) {
            throw Refusal.notFound(Problem.NOT_BANNED.with(target));
        }
        delete(target);
        deleteEnded();
        announce();
    }

    private void deleteEnded() {
        bans.values().stream()
                .filter(ban -> !isInForce(ban))
                .map(Ban::target)
                .toList()
                .forEach(this::delete);
    }

    private void delete(Ban.Target target) {
        bans.remove(target);
        context.records().delete(key(target));
    }

    private void announce() {
        BanList changed = BanList.of(bans.values());
        context.effects().afterCommit(() -> onChange.accept(changed));
    }

    private static byte[] key(Ban.Target target) {
        return Kind.BAN.key().putText(target.as().name()).putText(target.who()).toBytes();
    }
}
