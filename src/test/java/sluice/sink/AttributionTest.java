package sluice.sink;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.MessageId;
import sluice.queue.delivery.Outcome;
import sluice.queue.delivery.Receipt;
import sluice.queue.log.Lane;
import sluice.queue.log.StoredMessage;
import sluice.simulation.Simulation;

class AttributionTest {
    private static final Verdict HTTP_400 = Verdict.of(Outcome.REJECT, "HTTP 400");
    private static final Verdict HTTP_500 = Verdict.of(Outcome.RETRY, "HTTP 500");

    private long nowNs;
    private final Attribution attribution = new Attribution(() -> nowNs);

    private static Delivery delivery(int offset) {
        StoredMessage stored =
                new StoredMessage(offset, 0, 0, null, null, Lane.DEFAULT, Simulation.message("d", "t", "", null));
        return new Delivery("q", new MessageId(1, 1, offset), stored, 1, new Receipt(1, 1, offset), false, false);
    }

    /** What each of those messages is settled as, a second later. */
    private List<String> fail(Verdict verdict, int from, int to) {
        nowNs += TimeUnit.SECONDS.toNanos(1);
        return attribution
                .settle(IntStream.range(from, to)
                        .mapToObj(n -> new Attribution.Failed(delivery(n), verdict))
                        .toList())
                .stream()
                .map(each -> each.outcome() + " " + each.cause())
                .toList();
    }

    private void acceptAnother() {
        attribution.accepted(List.of(delivery(9999)), ++nowNs);
    }

    @Test
    void rejectionsAreAnOutageUntilAnotherMessageIsAccepted() {
        for (int round = 0; round < 100; round++) {
            assertThat(fail(HTTP_400, 0, 2)).containsOnly("RETRY OUTAGE");
        }
        acceptAnother();
        assertThat(fail(HTTP_400, 0, 2)).containsOnly("REJECT MESSAGE");
    }

    @Test
    void aShortRunOnASinkThatHasWorkedIsDeadLetteredOnceItStopsGrowing() {
        acceptAnother();
        assertThat(fail(HTTP_400, 0, 19)).containsOnly("RETRY UNDECIDED");
        assertThat(fail(HTTP_400, 0, 19)).containsOnly("RETRY UNDECIDED");
        assertThat(fail(HTTP_400, 0, 19)).containsOnly("REJECT MESSAGE");
        assertThat(fail(HTTP_400, 19, 20)).containsOnly("RETRY OUTAGE");
    }

    @Test
    void aSinkThatBreaksUnderSlowTrafficLosesNothing() {
        acceptAnother();
        for (int count = 1; count < 40; count++) {
            assertThat(fail(HTTP_400, 0, count)).allMatch(settled -> settled.startsWith("RETRY"));
        }
    }

    @Test
    void aSinkThatBreaksUnderSparseTrafficDeadLettersOnlyTheFirstMessage() {
        acceptAnother();
        nowNs += TimeUnit.MINUTES.toNanos(1);
        fail(HTTP_400, 0, 1);
        fail(HTTP_400, 0, 1);
        assertThat(fail(HTTP_400, 0, 1)).containsOnly("REJECT MESSAGE");
        for (int count = 2; count < 30; count++) {
            nowNs += TimeUnit.MINUTES.toNanos(1);
            for (int again = 0; again < 3; again++) {
                assertThat(fail(HTTP_400, 1, count)).containsOnly("RETRY OUTAGE");
            }
        }
    }

    @Test
    void aBurstAfterAQuietSpellWaitsIfAllOfItIsRejected() {
        acceptAnother();
        nowNs += TimeUnit.MINUTES.toNanos(1);
        for (int again = 0; again < 5; again++) {
            assertThat(fail(HTTP_400, 0, 10)).containsOnly("RETRY OUTAGE");
        }
    }

    @Test
    void aCallThatBeganBeforeTheRejectionsProvesNothing() {
        long calledAtNs = nowNs;
        fail(HTTP_400, 0, 30);
        attribution.accepted(List.of(delivery(9999)), calledAtNs);
        assertThat(fail(HTTP_400, 0, 30)).containsOnly("RETRY OUTAGE");
    }

    @Test
    void aRetryCanUseUpItsAttemptsOnlyAloneOrWhileOthersPass() {
        assertThat(fail(HTTP_500, 0, 1)).containsOnly("RETRY MESSAGE");
        assertThat(fail(HTTP_500, 0, 2)).containsOnly("RETRY OUTAGE");
        acceptAnother();
        assertThat(fail(HTTP_500, 0, 2)).containsOnly("RETRY MESSAGE");
        assertThat(fail(Verdict.outage("connection refused"), 0, 1)).containsOnly("RETRY OUTAGE");
    }
}
