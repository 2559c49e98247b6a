package sluice.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import sluice.engine.state.Disconnect;
import sluice.engine.state.Disconnect.Cause;

class CloseReasonsIT extends BrokerScenario {
    private final PrintStream stderr = System.err;
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();

    @AfterEach
    void restoreLog() {
        System.setErr(stderr);
    }

    private Map<String, Cause> causes() {
        return engine.clients().disconnects(null, "", 100).join().value().stream()
                .collect(Collectors.toMap(Disconnect::clientId, Disconnect::cause));
    }

    @Test
    void eachClientsLastReasonCanBeLookedUp() {
        connect("polite").disconnect();
        connect("unplugged").close();
        connect("twin");
        connect("twin");
        connect("garbled").send(Bytes.of(0xC1, 0)).expectDismissal(0x81);
        connect("kicked");
        engine.clients().kick("kicked", "test").join();
        open(4).send(Hello.level(4, "refused").flags(0x08).packet()).expectClosed();
        open(4).send(Bytes.of(0xC0, 0)).expectClosed();
        eventually(() -> assertThat(causes())
                .isEqualTo(Map.of(
                        "polite", Cause.NORMAL_DISCONNECTION,
                        "unplugged", Cause.CONNECTION_LOST,
                        "twin", Cause.SESSION_TAKEN_OVER,
                        "garbled", Cause.MALFORMED_PACKET,
                        "kicked", Cause.ADMINISTRATIVE_ACTION,
                        "refused", Cause.MALFORMED_PACKET,
                        "", Cause.PROTOCOL_ERROR)));
        assertThat(engine.clients().get("twin").join().lastDisconnect().detail())
                .contains("taken this client id");

        skipSeconds(1);
        connect("refused").disconnect();
        eventually(() -> assertThat(
                        engine.clients().disconnects("refused", "", 100).join().value())
                .extracting(Disconnect::cause)
                .containsExactly(Cause.NORMAL_DISCONNECTION));
    }

    @Test
    void eachDistinctReasonIsLoggedOnceAMinute() {
        port();
        System.setErr(new PrintStream(log, true, UTF_8));
        for (int round = 1; round <= 3; round++) {
            connect("c").send(Bytes.of(0xC1, 0)).expectDismissal(0x81);
            connect("c").send(Bytes.of(0xC0, round).raw("x".repeat(round))).expectDismissal(0x81);
            connect("c").send(Bytes.of(0x36, 0)).expectDismissal(0x81);
            connect("c").send(Bytes.of(0xD0, 0)).expectDismissal(0x82);
        }
        assertThat(log.toString(UTF_8))
                .containsOnlyOnce("reserved flags")
                .containsOnlyOnce("bytes too many")
                .containsOnlyOnce("no QoS 3")
                .containsOnlyOnce("reason=protocol_error Only a server");
        skipSeconds(61);
        connect("c").send(Bytes.of(0x36, 0)).expectDismissal(0x81);
        assertThat(log.toString(UTF_8)).contains("no QoS 3. (and 2 more)");
    }
}
