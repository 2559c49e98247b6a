package sluice.mqtt.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RateTest {
    @ParameterizedTest
    @CsvSource({
        "100/s, 100, 1000",
        "1000/10s, 1000, 10000",
        "5 / m, 5, 60000",
        "1MB/s, 1048576, 1000",
        "2KB/d, 2048, 86400000",
        "7, 7, 1000"
    })
    void aRateIsReadAsEmqxWritesIt(String text, long amount, long periodMs) {
        assertThat(Rate.parse(text, true)).isEqualTo(new Rate(amount, periodMs));
    }

    @ParameterizedTest
    @ValueSource(strings = {"0/s", "-1/s", "10/0s", "10/2d", "1MB/s", "10/", "/s", "fast", "1/s/s", "1.5/s"})
    void whatIsNoRateOfMessagesIsRefused(String text) {
        assertThatThrownBy(() -> Rate.parse(text, false)).hasMessageContaining("is not a rate");
    }

    @Test
    void aFloodGetsOnePeriodsWorthAtOnceAndThenTheRate() {
        RateBucket bucket = new RateBucket(new Rate(100, 1000), 0);
        int taken = 0;
        for (long nowMs = 0; nowMs <= 10_000; ) {
            long pauseMs = bucket.pauseMs(nowMs);
            if (pauseMs == 0) {
                bucket.take(1);
                taken++;
            }
            nowMs += pauseMs;
        }
        assertThat(taken).isEqualTo(100 + 1000);
    }

    @Test
    void aPacketLargerThanTheBucketPassesAndIsPaidForAfterwards() {
        RateBucket bucket = new RateBucket(new Rate(1000, 1000), 0);
        assertThat(bucket.pauseMs(60_000)).isZero();
        bucket.take(5000);
        assertThat(bucket.pauseMs(60_000)).isEqualTo(4001);
        assertThat(bucket.pauseMs(64_001)).isZero();
    }
}
