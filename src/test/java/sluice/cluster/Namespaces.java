package sluice.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A network namespace for each host, joined by veth pairs to that of this JVM, which routes between them. A cut drops
 * packets without a word, as a failed switch does.
 */
final class Namespaces implements AutoCloseable {
    /** Where the hosts reach servers that run beside this JVM. */
    static final String SERVERS = "10.77.0.1";

    /** Each keeps a namespace alive. */
    private final List<Process> holders = new ArrayList<>();

    /** The hosts are numbered from 1. */
    Namespaces(int hosts) throws IOException {
        assertThat(run(List.of(), "ip -oneline address; ip route"))
                .as("This changes routes, so it needs an empty network of its own. Run: ./test network")
                .isEmpty();
        run(
                List.of(),
                "ip link set lo up; ip address add " + SERVERS + "/32 dev lo; echo 1 > /proc/sys/net/ipv4/ip_forward");
        for (int host = 1; host <= hosts; host++) {
            Process holder = new ProcessBuilder("unshare", "--net", "sh", "-c", "echo; exec cat").start();
            holders.add(holder);
            assertThat(holder.getInputStream().read())
                    .as("the namespace exists")
                    .isEqualTo('\n');
            run(List.of(), """
                    ip link add host%1$d type veth peer name eth0 netns %2$d
                    ip address add 10.77.%1$d.1/24 dev host%1$d
                    ip link set host%1$d up""".formatted(host, holder.pid()));
            run(launcher(host), """
                    ip link set lo up
                    ip address add %2$s/24 dev eth0
                    ip link set eth0 up
                    ip route add default via 10.77.%1$d.1
                    ip neighbour add %3$s lladdr 02:00:00:00:00:01 nud permanent dev eth0""".formatted(host, address(host), nowhere(host)));
        }
    }

    static String address(int host) {
        return "10.77." + host + ".2";
    }

    /** A gateway that no interface answers for. */
    private static String nowhere(int host) {
        return "10.77." + host + ".99";
    }

    /** Runs the command that follows it on that host. */
    List<String> launcher(int host) {
        return List.of(
                "nsenter",
                "--net",
                "--target",
                Long.toString(holders.get(host - 1).pid()));
    }

    /** What the host sends to that address is lost. */
    void cut(int host, String from) throws IOException {
        run(launcher(host), "ip route add " + from + "/32 via " + nowhere(host));
    }

    void heal() throws IOException {
        for (int host = 1; host <= holders.size(); host++) {
            run(launcher(host), "ip route flush via " + nowhere(host));
        }
    }

    /** Gives its output. */
    private static String run(List<String> launcher, String script) throws IOException {
        Process shell = new ProcessBuilder(Stream.concat(launcher.stream(), Stream.of("sh", "-ec", script))
                        .toList())
                .redirectErrorStream(true)
                .start();
        String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertThat(shell.onExit().join().exitValue())
                .as("%s: %s", script, output)
                .isZero();
        return output;
    }

    @Override
    public void close() {
        holders.forEach(Process::destroy);
    }
}
