package sluice.queue.partition;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import sluice.queue.spec.QueueSpec;

/**
 * Divides a queue's limits among its parts, from their reports alone. A part gets more only out of what no other part
 * uses or is allowed, so a limit holds for the whole at every moment, and a share takes two rounds to move. A part that
 * has not reported keeps an equal share.
 */
public final class Division {
    private final List<PartReport> reports;
    private final int width;
    private final int turn;
    private final List<Map<String, PartGrant.Allowance>> allowances;

    private Division(List<PartReport> reports, int turn) {
        this.reports = reports;
        this.turn = turn;
        width = reports.stream().mapToInt(report -> report.layout().sharers()).reduce(reports.size(), Math::max);
        allowances = reports.stream()
                .<Map<String, PartGrant.Allowance>>map(report -> new HashMap<>())
                .toList();
    }

    /**
     * A grant for each report.
     *
     * @param turn any number from 0, which decides who gets what cannot be divided evenly
     */
    public static List<PartGrant> grants(List<PartReport> reports, int turn) {
        Division division = new Division(reports, turn);
        reports.stream()
                .flatMap(report -> report.claims().keySet().stream())
                .distinct()
                .forEach(division::divide);
        List<Size> sizes = reports.stream()
                .map(report -> Objects.requireNonNullElse(report.size(), new Size(0, 0, 0)))
                .toList();
        QueueSpec.Limits limits = reports.get(0).limits();
        List<QueueSpec.Limits> trims = Size.divide(limits, sizes);
        long lag = sizes.stream().mapToLong(Size::unfinished).sum();
        return IntStream.range(0, reports.size())
                .mapToObj(part -> {
                    QueueSpec.Limits trim = trims.get(part);
                    boolean fits = trim.maxMessages() == limits.maxMessages() && trim.maxBytes() == limits.maxBytes();
                    return new PartGrant(
                            division.allowances.get(part),
                            division.standings(reports.get(part)),
                            fits ? null : trim,
                            lag - sizes.get(part).unfinished());
                })
                .toList();
    }

    private void divide(String name) {
        int[] parts = IntStream.range(0, reports.size())
                .filter(part -> reports.get(part).claims().containsKey(name))
                .toArray();
        List<PartReport.Claim> claims = IntStream.of(parts)
                .mapToObj(part -> requireNonNull(reports.get(part).claims().get(name)))
                .toList();
        long limit = claims.get(0).limit();
        long equal = limit / width;
        long pool = limit - equal * (width - parts.length);
        long[] targets = targets(claims, pool, equal);
        long free = pool
                - claims.stream()
                        .mapToLong(claim -> Math.max(claim.used(), claim.allowed()))
                        .sum();
        for (int i = 0; i < parts.length; i++) {
            long held = Math.max(claims.get(i).used(), claims.get(i).allowed());
            long amount = Math.min(targets[i], held + Math.max(0, free));
            free -= Math.max(0, amount - held);
            if (amount != equal) {
                allowances.get(parts[i]).put(name, new PartGrant.Allowance(limit, amount));
            }
        }
    }

    /** Equal shares while those will do. Otherwise the wants, the most urgent first, and equal shares of the rest. */
    private long[] targets(List<PartReport.Claim> claims, long pool, long equal) {
        long[] targets = new long[claims.size()];
        if (claims.stream().allMatch(claim -> claim.wanted() <= (claim.aheadOfNeed() ? equal / 2 : equal))) {
            Arrays.fill(targets, equal);
            return targets;
        }
        // Stored messages cannot be handed back, as deliveries soon are.
        Arrays.setAll(
                targets,
                part -> claims.get(part).aheadOfNeed() ? claims.get(part).used() : 0);
        long left = Math.max(0, pool - LongStream.of(targets).sum());
        for (int priority : claims.stream()
                .map(PartReport.Claim::priority)
                .distinct()
                .sorted()
                .toList()) {
            long[] shares = fairly(
                    left,
                    IntStream.range(0, targets.length)
                            .mapToLong(part -> claims.get(part).priority() == priority
                                    ? claims.get(part).wanted() - targets[part]
                                    : 0)
                            .toArray(),
                    turn);
            Arrays.setAll(targets, part -> targets[part] + shares[part]);
            left -= LongStream.of(shares).sum();
        }
        long spare = left / targets.length;
        return LongStream.of(targets).map(target -> target + spare).toArray();
    }

    private Map<String, PartReport.Standing> standings(PartReport own) {
        Layout.Raise raise = own.layout().addedBy();
        Map<String, PartReport.Standing> standings = new HashMap<>();
        for (String group : own.groups().keySet()) {
            int urgent = 0;
            int drained = 0;
            for (PartReport other : reports) {
                PartReport.Standing standing = other.groups().get(group);
                if (standing != null && other.layout().index() != own.layout().index()) {
                    urgent = standing.urgent() != 0 && (urgent == 0 || standing.urgent() < urgent)
                            ? standing.urgent()
                            : urgent;
                    drained +=
                            raise != null && other.layout().index() < raise.from() && standing.drainedTo() >= raise.to()
                                    ? 1
                                    : 0;
                }
            }
            standings.put(
                    group, new PartReport.Standing(urgent, raise != null && drained == raise.from() ? raise.to() : 0));
        }
        return standings;
    }

    /** Max-min fair: nobody gets more than it wants, and those that want more than there is get the same. */
    public static long[] fairly(long amount, long[] wants, int turn) {
        long[] shares = new long[wants.length];
        long left = amount;
        while (left > 0) {
            int[] unmet = IntStream.range(0, wants.length)
                    .map(step -> (turn % wants.length + step) % wants.length)
                    .filter(part -> shares[part] < wants[part])
                    .toArray();
            if (unmet.length == 0) {
                break;
            }
            long each = Math.max(1, left / unmet.length);
            for (int part : unmet) {
                long given = Math.min(Math.min(each, left), wants[part] - shares[part]);
                shares[part] += given;
                left -= given;
            }
        }
        return shares;
    }
}
