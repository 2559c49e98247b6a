package sluice.cluster.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.MessageProperties.UserProperty;
import sluice.message.Scheduling;
import sluice.message.Sender;
import sluice.message.TopicFilter;
import sluice.schedule.ScheduleTotals;

/** What was published and what each reader got, and the invariants that follow from that. */
final class History {
    /** One message. Its payload is its name. */
    static final class Sent {
        final String name;
        final String topic;

        /** The readers that were in place before it was first sent. */
        final List<Reader> owedTo;

        /** What a second copy would break; null if it may be repeated. */
        Invariant once;

        boolean acked;

        /** Its key is then its name. */
        boolean scheduled;

        /** On the timeline. */
        long notBeforeMs;

        long sentAtMs;
        long ackedAtMs = Long.MAX_VALUE;

        MessageProperties properties = MessageProperties.NONE;
        boolean cancelled;

        /** Whether a cancellation of it has no answer yet, or has failed. */
        boolean mayBeCancelled;

        Sent(String name, String topic, List<Reader> owedTo, Invariant once) {
            this.name = name;
            this.topic = topic;
            this.owedTo = owedTo;
            this.once = once;
        }

        /** In the partitioned queue. */
        String key() {
            return topic + name.substring(0, name.indexOf('#'));
        }

        Message message(int qos, Message.Origin origin) {
            return new Message(
                    topic,
                    name.getBytes(UTF_8),
                    qos,
                    topic.endsWith("retained"),
                    Sender.named("sender"),
                    properties,
                    null,
                    origin);
        }
    }

    /** A queue, a subscriber, or all the members of a shared subscription together. */
    final class Reader {
        final String name;
        final TopicFilter filter;
        boolean inPlace;

        /** By place: an offset in the queue, or a number in a session. */
        private final Map<Long, String> got = new TreeMap<>();

        private final Map<String, Long> firstPlaces = new HashMap<>();
        private final Map<String, Integer> firstAttempts = new HashMap<>();

        private Reader(String name, String filter) {
            this.name = name;
            this.filter = TopicFilter.parse(filter);
        }

        /** The same place may be delivered again. A copy in another place was stored twice. */
        void got(long place, Message message) {
            String payload = new String(message.payload(), UTF_8);
            String before = got.put(place, payload);
            timeline.note("read: " + name + " has " + payload + " at " + place);
            Invariant.NOTHING_ACKED_IS_LOST.check(
                    before == null || before.equals(payload),
                    () -> payload + " has replaced " + before + " in " + name);
            firstPlaces.merge(payload, place, Math::min);
            Invariant.NOTHING_SCHEDULED_IS_EARLY.check(
                    timeline.nowMs() >= sent.get(payload).notBeforeMs,
                    () -> name + " has " + payload + " before " + sent.get(payload).notBeforeMs);
        }

        /** A delivery may be late in reaching its worker, so the spans are counted from when the message was sent. */
        void gotFirstAttempt(String key) {
            long earliestMs = sent.get(key.substring(0, key.indexOf('@'))).sentAtMs
                    + (firstAttempts.merge(key, 1, Integer::sum) - 1) * LeadServices.KEY_LIMIT_MS;
            Invariant.A_KEY_KEEPS_ITS_LIMIT.check(
                    timeline.nowMs() >= earliestMs, () -> name + " has " + key + " again before " + earliestMs);
        }

        int count() {
            return got.size();
        }
    }

    private final Timeline timeline;
    private final List<Reader> readers = new ArrayList<>();
    private final Map<String, Sent> sent = new LinkedHashMap<>();

    /** For each connection, the messages that were both first sent and acknowledged on it. */
    private final List<List<Sent>> sequences = new ArrayList<>();

    History(Timeline timeline) {
        this.timeline = timeline;
    }

    Reader reader(String name, String filter) {
        Reader reader = new Reader(name, filter);
        readers.add(reader);
        return reader;
    }

    Sent send(String sender, Invariant once) {
        String topic = timeline.anyOf(List.of("a/x", "a/y", "b/x", "b/y", "b/retained", "c/z", "d/z"));
        List<Reader> owedTo = readers.stream()
                .filter(reader -> reader.inPlace && reader.filter.matches(topic))
                .toList();
        Sent message = new Sent(sender + "#" + sent.size(), topic, owedTo, once);
        sent.put(message.name, message);
        message.sentAtMs = timeline.nowMs();
        timeline.note("send: " + message.name + " to " + topic);
        if (timeline.chance(0.2)) {
            schedule(message, timeline.random.nextLong(6000));
        }
        return message;
    }

    private void schedule(Sent message, long delayMs) {
        message.scheduled = true;
        message.notBeforeMs = timeline.nowMs() + delayMs;
        UserProperty when = timeline.chance(0.5)
                ? new UserProperty(Scheduling.DELAY, delayMs + "ms")
                : new UserProperty(Scheduling.DELIVER_AT, Long.toString(timeline.clock.millis() + delayMs));
        message.properties = MessageProperties.NONE.withUserProperties(
                List.of(when, new UserProperty(Scheduling.KEY, message.name)));
        timeline.note("schedule: " + message.name + " " + when.name() + " " + when.value());
    }

    /** The acknowledged scheduled messages of which there is one copy at most, and which are due about now. */
    List<Sent> cancellable() {
        return sent.values().stream()
                .filter(message -> message.scheduled
                        && message.acked
                        && message.once != null
                        && !message.cancelled
                        && !message.mayBeCancelled)
                .filter(message -> Math.abs(message.notBeforeMs - timeline.nowMs()) < 1000)
                .toList();
    }

    /** Whether the totals agree with what the senders were told, once nothing waits. */
    boolean agreesWith(ScheduleTotals totals) {
        long cancelled =
                sent.values().stream().filter(message -> message.cancelled).count();
        long inDoubt =
                sent.values().stream().filter(message -> message.mayBeCancelled).count();
        return totals.waiting() == 0
                && totals.scheduled()
                        >= sent.values().stream()
                                .filter(message -> message.scheduled && message.acked)
                                .count()
                && totals.cancelled() >= cancelled
                && totals.cancelled() <= cancelled + inDoubt;
    }

    private boolean hasReachedAnyone(Sent message) {
        return readers.stream().anyMatch(reader -> reader.firstPlaces.containsKey(message.name));
    }

    void acked(Sent message) {
        timeline.note("ack: " + message.name);
        message.acked = true;
        message.ackedAtMs = Math.min(message.ackedAtMs, timeline.nowMs());
    }

    List<Sent> newSequence() {
        sequences.add(new ArrayList<>());
        return sequences.get(sequences.size() - 1);
    }

    /** A description of each acknowledged message that a reader still lacks. */
    Stream<String> missing() {
        return sent.values().stream()
                .filter(message -> message.acked && !message.cancelled)
                .filter(message -> !message.mayBeCancelled || hasReachedAnyone(message))
                .flatMap(message -> message.owedTo.stream()
                        .filter(reader -> !reader.firstPlaces.containsKey(message.name))
                        .map(reader -> message.name + " never reached " + reader.name));
    }

    /** @param dedupes whether the partitioned queue does */
    void check(boolean dedupes) {
        missing().forEach(lost -> Invariant.NOTHING_ACKED_IS_LOST.check(false, () -> lost));
        sent.values()
                .forEach(message -> Invariant.CANCELLED_OR_PUBLISHED.check(
                        !message.cancelled || !hasReachedAnyone(message), () -> message.name + " was both"));
        for (Reader reader : readers) {
            boolean partitioned = reader.name.equals(LeadServices.PARTITIONED);
            reader.got.forEach((place, name) -> {
                Invariant once = partitioned && dedupes ? Invariant.DEDUPE_IS_EXACT : sent.get(name).once;
                if (once != null) {
                    once.check(
                            place.equals(reader.firstPlaces.get(name)), () -> reader.name + " has " + name + " twice");
                }
            });
            if (partitioned) {
                checkKeys(reader);
            } else if (!reader.name.startsWith("$share")) {
                sequences.forEach(sequence -> checkOrder(reader, sequence, Invariant.A_CONNECTIONS_ORDER_HOLDS));
            }
        }
    }

    /** A message is before another of its key if one connection sent them so, or if it was acknowledged before that was sent. */
    private void checkKeys(Reader reader) {
        sequences.forEach(sequence -> sequence.stream()
                .collect(Collectors.groupingBy(Sent::key))
                .values()
                .forEach(ofKey -> checkOrder(reader, ofKey, Invariant.A_KEYS_ORDER_HOLDS)));
        Map<String, List<Sent>> earlierByKey = new HashMap<>();
        for (Sent message : sent.values()) {
            Long place = reader.firstPlaces.get(message.name);
            if (place != null && !message.scheduled && !message.name.contains("-will")) {
                List<Sent> earlier = earlierByKey.computeIfAbsent(message.key(), key -> new ArrayList<>());
                earlier.forEach(before -> Invariant.A_KEYS_ORDER_HOLDS.check(
                        before.ackedAtMs >= message.sentAtMs || reader.firstPlaces.get(before.name) < place,
                        () -> message.name + " overtook " + before.name));
                earlier.add(message);
            }
        }
    }

    private static void checkOrder(Reader reader, List<Sent> sequence, Invariant invariant) {
        List<String> names = sequence.stream()
                .filter(message -> !message.scheduled)
                .map(message -> message.name)
                .filter(reader.firstPlaces::containsKey)
                .toList();
        List<String> stored = names.stream()
                .sorted(Comparator.comparing(reader.firstPlaces::get))
                .toList();
        invariant.check(names.equals(stored), () -> reader.name + " has " + stored);
    }
}
