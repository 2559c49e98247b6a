package sluice.insight.trend;

import java.util.stream.IntStream;
import sluice.queue.group.Activity;

/** Tells a backlog that keeps growing from a burst, from noise and from one that drains. */
final class Slope {
    private static final long MIN_RISE = 10;

    private Slope() {}

    /** More than chance would add, given this much traffic. */
    private static double noise(Stretch stretch) {
        return Math.max(MIN_RISE, Math.min(2.5 * Math.sqrt((double) stretch.arrivals()), 0.25 * stretch.arrivals()));
    }

    /** It rose in both halves and never came back down, which a single burst or a repeated one does not do. */
    static boolean climbs(Stretch stretch) {
        int size = stretch.readings().size();
        long rise = stretch.last().debt() - stretch.first().debt();
        if (size < 3 || rise < noise(stretch) || steepestStep(stretch) > 0.75 * rise) {
            return false;
        }
        Stretch late = stretch.from((size - 1) / 2);
        return lowest(late) - stretch.first().debt() >= 0.15 * rise
                && late.last().debt() - late.first().debt() >= 0.15 * rise
                && !turned(stretch);
    }

    /** Readings a window apart can all fall within bursts, so they show a trend only if it never came back down between them. */
    static boolean staysUp(Stretch slow, Stretch whole) {
        return lowest(whole) - lowest(slow) >= MIN_RISE;
    }

    /** Its low points rise from third to third, as when each burst lands on what is left of the last. */
    static boolean creeps(Stretch stretch, double leastShareOfNoise) {
        int third = stretch.readings().size() / 3;
        if (third == 0) {
            return false;
        }
        long early = lowest(stretch.part(0, third - 1));
        long middle = lowest(stretch.part(third, 2 * third - 1));
        long late = lowest(stretch.from(2 * third));
        long rise = late - early;
        return rise >= leastShareOfNoise * noise(stretch)
                && Math.min(middle - early, late - middle)
                        >= Math.max(0.15 * rise, 0.35 * leastShareOfNoise * noise(stretch))
                && !turned(stretch);
    }

    /** It has fallen from its peak, further and for longer than it ever did on the way up. */
    static boolean turned(Stretch stretch) {
        Stretch sincePeak = sincePeak(stretch);
        long fall = sincePeak.first().debt() - sincePeak.last().debt();
        long highest = Long.MIN_VALUE;
        long earlierFall = 0;
        long previous = Long.MIN_VALUE;
        int falling = 0;
        int longestFall = 0;
        for (Reading reading : stretch.readings()
                .subList(0, stretch.readings().size() - sincePeak.readings().size())) {
            highest = Math.max(highest, reading.debt());
            earlierFall = Math.max(earlierFall, highest - reading.debt());
            falling = reading.debt() < previous ? falling + 1 : 0;
            longestFall = Math.max(longestFall, falling);
            previous = reading.debt();
        }
        // Calls that began together end together, which looks like a fall until the next of them are due.
        Reading peak = sincePeak.first();
        boolean lasting = fall > peak.totals().lag() - peak.ready()
                || sincePeak.ms() >= 3 * stretch.last().serviceMs();
        // Producers that send in clumps let it fall after each.
        boolean unusual = fall > 1.25 * earlierFall && sincePeak.readings().size() - 1 > longestFall + 1;
        return lasting && unusual && fall > 1 + Math.sqrt((double) sincePeak.arrivals());
    }

    static Stretch sincePeak(Stretch stretch) {
        int peak = 0;
        for (int i = 1; i < stretch.readings().size(); i++) {
            peak = stretch.readings().get(i).debt()
                            >= stretch.readings().get(peak).debt()
                    ? i
                    : peak;
        }
        return stretch.from(peak);
    }

    /** More came than went, beyond the messages that were handed out and have yet to be answered. */
    static boolean rises(Stretch stretch) {
        long started = stretch.count(Activity.Counts::deliveries) - stretch.answers();
        boolean refilling = stretch.last().ready() < stretch.first().ready();
        return stretch.arrivals() - stretch.handled() > (refilling ? Math.max(0, started) : 0);
    }

    /** It ends no higher than it began, but for chance and the messages that are being worked on. */
    static boolean level(Stretch stretch) {
        Reading last = stretch.last();
        double inProgress =
                Math.min((double) (last.totals().lag() - last.ready()), stretch.outRate() * stretch.serviceMs() / 1000);
        return last.debt() - stretch.first().debt() <= noise(stretch) / 2 + inProgress;
    }

    private static long steepestStep(Stretch stretch) {
        return IntStream.range(1, stretch.readings().size())
                .mapToLong(i -> stretch.readings().get(i).debt()
                        - stretch.readings().get(i - 1).debt())
                .max()
                .orElse(0);
    }

    private static long lowest(Stretch stretch) {
        return stretch.readings().stream().mapToLong(Reading::debt).min().orElseThrow();
    }
}
