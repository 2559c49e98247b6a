package sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What the command makes of the states that a cluster goes through. */
@Timeout(20)
class DrainCommandTest {
    @TempDir
    private Path directory;

    private HttpServer server;

    /** @param replies the states of nodes a and b in each reply; the last is repeated */
    private Shell clusterSaying(String... replies) throws IOException {
        AtomicInteger asked = new AtomicInteger();
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            String states = replies[Math.min(asked.getAndIncrement(), replies.length - 1)];
            byte[] body = states.replaceAll(
                            "(.+) (.+)",
                            "{'nodes':[{'node_id':'a','state':'$1'},{'node_id':'b','state':'$2'}],"
                                    + "'shards':[{'shard':0,'owner':'a'},{'shard':1,'owner':'b'}]}")
                    .replace('\'', '"')
                    .getBytes(UTF_8);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        Shell shell = new Shell(directory);
        shell.environment.put(
                "SLUICE_URL", "http://127.0.0.1:" + server.getAddress().getPort());
        shell.environment.put("SLUICE_API_KEY", "key:secret");
        return shell;
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void itOutlastsANodeThatMissesOneAnswer() throws IOException {
        assertThat(clusterSaying("owner unreachable", "unreachable draining", "owner drained")
                        .ok("cluster drain b"))
                .contains("is drained");
    }

    @Test
    void itFailsOnceNoNodeIsLeftToTakeTheShards() throws IOException {
        assertThat(clusterSaying("owner draining", "draining draining").fails("cluster drain b"))
                .contains("No other node can take", "drain b --undo");
    }

    @Test
    void itGivesUpAtItsTimeoutAndSaysWhatIsLeft() throws IOException {
        assertThat(clusterSaying("rebuilding draining").fails("cluster drain b --timeout 100ms"))
                .contains("not drained after 100ms", "Its shards: 1.", "a is rebuilding");
    }

    @Test
    void itFailsIfTheNodeRestartsMeanwhile() throws IOException {
        assertThat(clusterSaying("owner draining", "owner standby").fails("cluster drain b"))
                .contains("no longer being drained");
    }
}
