package sluice.message;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import sluice.message.MessageProperties.UserProperty;

class SchedulingTest {
    private static final long NOW_MS = Instant.parse("2026-03-02T01:00:00Z").toEpochMilli();

    private static Message message(String topic, String... namesAndValues) {
        List<UserProperty> properties = IntStream.range(0, namesAndValues.length / 2)
                .mapToObj(i -> new UserProperty(namesAndValues[2 * i], namesAndValues[2 * i + 1]))
                .toList();
        return new Message(
                topic, new byte[0], 1, false, Sender.named("c"), MessageProperties.NONE.withUserProperties(properties));
    }

    private static Due read(String topic, String... namesAndValues) {
        return new Scheduling(ZoneId.of("Asia/Shanghai"), Scheduling.DEFAULT_MAX_DELAY_MS)
                .read(message(topic, namesAndValues), NOW_MS);
    }

    private static void assertRefused(String cause, String topic, String... namesAndValues) {
        assertThatThrownBy(() -> read(topic, namesAndValues))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void eachWayOfAskingIsRead() {
        assertThat(read("t", "other", "1")).isNull();
        assertThat(read("$delayed")).isNull();
        assertThat(read("$sluice/ack/x", "sluice-delay", "1s")).isNull();
        assertThat(read("$delayed/15/x/y")).isEqualTo(Due.after(15_000));
        assertThat(read("$delayed/" + (NOW_MS / 1000 + 60) + "/x")).isEqualTo(Due.at(NOW_MS + 60_000));
        assertThat(read("$delayed/" + (NOW_MS / 1000 - 60) + "/x")).isEqualTo(Due.at(NOW_MS - 60_000));
        assertThat(read("t", "sluice-delay", "366d")).isEqualTo(Due.after(366 * 86_400_000L));
        assertThat(read("t", "sluice-deliver-at", "2026-03-02 09:00:01")).isEqualTo(Due.at(NOW_MS + 1000));
        assertThat(read("t", "sluice-deliver-at", "2026-03-02T01:00:00.0004Z")).isEqualTo(Due.at(NOW_MS + 1));
    }

    @Test
    void aBadRequestIsRefusedWithItsCause() {
        assertRefused("sluice-delay: \"soon\" is not a duration", "t", "sluice-delay", "soon");
        assertRefused("sluice-deliver-at: \"nine\" is not a time", "t", "sluice-deliver-at", "nine");
        assertRefused("scheduled.max_delay, which is 366d", "t", "sluice-delay", "366d1ms");
        assertRefused("scheduled.max_delay", "t", "sluice-deliver-at", "2028-01-01");
        assertRefused("scheduled.max_delay", "$delayed/42949669/t");
        assertRefused("scheduled.max_delay", "$delayed/" + NOW_MS + "/t");
        assertRefused("too large for a delay", "$delayed/42949670/t");
        assertRefused("only one of", "$delayed/1/t", "sluice-delay", "1s");
        assertRefused("1024 characters", "$delayed/1/t", "sluice-key", "k".repeat(1025));
        List.of("$delayed/-1/t", "$delayed//t", "$delayed/1.5/t", "$delayed/99999999999999999999/t")
                .forEach(topic -> assertRefused("not a number of seconds", topic));
        List.of("$delayed/", "$delayed/5", "$delayed/5/", "$delayed/5/$delayed/5/t")
                .forEach(topic -> assertRefused("write $delayed/<seconds>/<topic>", topic));
        assertRefused("belong to the server", "$delayed/5/$SYS/x");
        assertRefused("for outcomes", "$delayed/5/$sluice/ack/x");
        assertRefused("for subscribing", "$delayed/5/$queue/q");
    }

    @Test
    void whenDueAMessageNoLongerAsksToBeScheduled() {
        assertThat(Scheduling.whenDue(message("$delayed/5//x")).topic()).isEqualTo("/x");
        assertThat(Scheduling.whenDue(message("t", "sluice-delay", "1s", "sluice-key", "k"))
                        .properties()
                        .userProperties())
                .containsExactly(new UserProperty("sluice-key", "k"));
    }
}
