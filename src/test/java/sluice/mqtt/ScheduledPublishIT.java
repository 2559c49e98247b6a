package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import sluice.record.Kind;
import sluice.record.ShardId;

/** Scheduling over MQTT, with the schedule, the sender and the queue on three nodes. */
class ScheduledPublishIT extends BrokerScenario {
    private static final String SENDER = IntStream.range(0, 100)
            .mapToObj(i -> "sender" + i)
            .filter(id -> ShardId.ofClient(id, 3) == 1)
            .findFirst()
            .orElseThrow();

    @Override
    Layout layout() {
        return Layout.ACROSS_NODES;
    }

    private long waiting() {
        return engine.scheduled().totals().join().waiting();
    }

    @Test
    void queuesSubscribersAndTheRetainedStoreGetAMessageOnlyWhenItIsDue() {
        createQueue("");
        RawClient subscriber = connect("subscriber").subscribe("t/#", 1);
        assertThat(connect(SENDER)
                        .publish(
                                "t/5",
                                "by property",
                                Bytes.userProperty("sluice-delay", "1h").then(Bytes.userProperty("a", "b")))
                        .code())
                .isZero();
        connect(Hello.level(4, "old")).retain("$delayed/3601/t/3", "by topic");

        assertThat(waiting()).isEqualTo(2);
        assertThat(stored(Kind.RETAINED) + group().totals().enqueued()).isZero();
        subscriber.ping();
        skipSeconds(3602);

        Received first = subscriber.ack(subscriber.message());
        assertThat(first.topic).isEqualTo("t/5");
        assertThat(first.userProperties).containsExactly("a=b");
        assertThat(subscriber.message().topic).isEqualTo("t/3");
        assertThat(connect("late").subscribe("t/#", 1).message().payload).isEqualTo("by topic");
        assertThat(group().totals().enqueued()).isEqualTo(2);
    }

    @Test
    void aRepeatAtQos2IsScheduledOnceAndLeavesNoNoteWhenItsSessionEnds() {
        connect(Hello.v5(SENDER).persistent()).offer(1, false, "$delayed/3600/t/1", "once");
        start("");
        RawClient again = connect(Hello.v5(SENDER).persistent());
        assertThat(again.offer(1, true, "$delayed/3600/t/1", "once").code()).isZero();
        assertThat(again.release(1).code()).isZero();
        assertThat(waiting()).isOne();

        again.offer(1, false, "$delayed/3600/t/1", "another");
        engine.clients().kick(SENDER, "test").join();

        assertThat(waiting()).isEqualTo(2);
        eventually(() -> assertThat(stored(Kind.SESSION_RECEIVED)).isZero());
    }

    @Test
    void accessRulesApplyToTheRealTopicAndABadTimeIsRefusedWithItsReason() {
        start(
                "auth.acl = [{permission = allow, topic = \"t/open\"}, {permission = deny, topic = \"#\"}, {permission = deny, topic = \"$delayed/#\"}]");
        RawClient client = connect(SENDER);

        assertThat(client.publish("$delayed/5/t/secret", "").code()).isEqualTo(0x87);
        Received refused = client.publish("$delayed/soon/t/open", "");
        assertThat(refused.code()).isEqualTo(0x83);
        assertThat(refused.reason()).contains("not a number of seconds");
        assertThat(attempt(Hello.v5("a").will("$delayed/5/t/secret", 0)).connack.code())
                .isEqualTo(0x87);
        assertThat(attempt(Hello.v5("a").will("$delayed/soon/t/open", 0))
                        .connack
                        .code())
                .isEqualTo(0x83);
        assertThat(waiting()).isZero();

        RawClient subscriber = connect("subscriber").subscribe("t/open", 1);
        connect(Hello.v5("a").will("$delayed/3600/t/open", 0)).close();
        eventually(() -> assertThat(waiting()).isOne());
        skipSeconds(3601);
        assertThat(subscriber.take(1)).containsExactly("gone");
    }
}
