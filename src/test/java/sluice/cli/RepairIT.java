package sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.store.Damage;
import sluice.testing.ServerProcess;
import sluice.testing.TestServer;

/** A server refuses a damaged directory, and the command saves the rest. */
class RepairIT {
    private static final String QUEUE = "queues.orders.topic_filter = \"o/#\"";

    @TempDir
    Path home;

    private final List<String> payloads =
            IntStream.range(0, 100).mapToObj(number -> "order " + number + ";").toList();
    private List<String> ids;
    private Path data;
    private Path log;

    @BeforeEach
    void publishAndKill() throws IOException {
        try (ServerProcess server = ServerProcess.start(home.resolve("old"), QUEUE)) {
            payloads.forEach(payload -> server.rest().publish("o/1", payload));
            ids = server.rest().get("/queue/orders/messages?limit=100").findValuesAsText("id");
            data = server.dataDir();
        }
        log = Damage.largest(data, ".*\\.wal");
    }

    private int recordOf(int message) throws IOException {
        int at = Files.readString(log, StandardCharsets.ISO_8859_1).indexOf(payloads.get(message));
        return Damage.walHeaders(log).stream().filter(header -> header < at).reduce(0, Math::max);
    }

    private String refuseAndRepair() throws IOException {
        Files.deleteIfExists(data.resolve("RESERVE"));
        Map<Path, Integer> before = Damage.contents(data.resolve("shards"));
        Shell shell = new Shell(data);
        assertThat(shell.fails("serve --config " + home.resolve("old/sluice.conf")))
                .contains("left as it is", "sluice repair");
        assertThat(data.resolve("RESERVE")).doesNotExist();
        String report = shell.ok("repair --to " + home.resolve("new/data"));
        assertThat(shell.fails("repair --to " + home.resolve("new/data"))).contains("already data");
        assertThat(Damage.contents(data.resolve("shards"))).isEqualTo(before);
        assertThat(home.resolve("new/data/api_key.txt")).hasSameTextualContentAs(data.resolve("api_key.txt"));
        return report;
    }

    private void assertRepairedServerHas(IntPredicate saved) {
        try (TestServer server = TestServer.start(home.resolve("new"), QUEUE)) {
            server.rest().publish("o/1", "new");
            JsonNode pulled = server.rest().post("/queue/orders/groups/default/pull", "{'max':200}");
            List<Integer> numbers =
                    IntStream.range(0, 100).filter(saved).boxed().toList();
            assertThat(pulled.findValuesAsText("payload"))
                    .hasSize(numbers.size() + 1)
                    .startsWith(numbers.stream().map(payloads::get).toArray(String[]::new));
            assertThat(pulled.findValuesAsText("id"))
                    .filteredOn(ids::contains)
                    .isEqualTo(numbers.stream().map(ids::get).toList());
        }
    }

    @Test
    void oneFlippedBitCostsOneMessage() throws IOException {
        Damage.flipBit(log, recordOf(20) + 5, 6);
        assertThat(refuseAndRepair()).contains("has lost: 1.", "99 messages saved, 1 missing (offsets 20)");
        assertRepairedServerHas(number -> number != 20);
    }

    @Test
    void whatWasCutOffIsCountedAndItsIdsAreNotUsedAgain() throws IOException {
        Damage.cut(log, recordOf(60));
        assertThat(refuseAndRepair()).contains("has lost: 40.", "60 messages saved");
        assertRepairedServerHas(number -> number < 60);
    }
}
