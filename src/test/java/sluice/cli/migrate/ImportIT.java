package sluice.cli.migrate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.cli.Shell;
import sluice.config.ConfigSource;
import sluice.login.Tokens;
import sluice.server.Server;
import sluice.servers.ChildServer;
import sluice.testing.RestClient;

/** Imports a config, starts a server from it, and tries it with Mosquitto's own clients and password tool. */
class ImportIT {
    @TempDir
    Path directory;

    private Server server;

    @AfterEach
    void stop() {
        if (server != null) {
            server.close();
        }
    }

    private Path write(String name, String text) throws IOException {
        return Files.writeString(directory.resolve(name), text);
    }

    private Shell.Result convert(String broker, String... files) {
        return new Shell(directory)
                .run("import " + broker + " --output " + directory.resolve("out") + " "
                        + Stream.of(files)
                                .map(file -> directory.resolve(file).toString())
                                .collect(Collectors.joining(" ")));
    }

    private void start() {
        server = Server.start(new ConfigSource(
                directory.resolve("out/sluice.conf"),
                Map.of(
                        "SLUICE_DATA_DIR",
                        directory.resolve("data").toString(),
                        "SLUICE_STORAGE__MIN_FREE",
                        "0",
                        "SLUICE_HTTP__BIND",
                        "127.0.0.1:0"),
                List.of()));
    }

    private static String run(String... command) throws Exception {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        assertThat(process.waitFor(30, TimeUnit.SECONDS)).isTrue();
        return new String(process.getInputStream().readAllBytes(), UTF_8) + (process.exitValue() == 0 ? "" : "failed");
    }

    private static boolean mayPublish(int port, String user, String password, String topic) throws Exception {
        return run(
                        "mosquitto_pub",
                        "-V",
                        "5",
                        "-q",
                        "1",
                        "-h",
                        "127.0.0.1",
                        "-p",
                        "" + port,
                        "-u",
                        user,
                        "-P",
                        password,
                        "-t",
                        topic,
                        "-m",
                        "x")
                .isEmpty();
    }

    @Test
    void mosquittosUsersAndRulesHoldAsTheyDid() throws Exception {
        int port = ChildServer.freePort();
        Files.createDirectory(directory.resolve("conf.d"));
        write(
                "mosquitto.conf",
                "\uFEFF# a comment\r\npersistence true\r\ninclude_dir conf.d\r\nmax_queued_messages 500\r\n");
        write("conf.d/site.conf", "listener " + port + " 127.0.0.1\npassword_file passwords\nacl_file acl\n");
        write("acl", "topic read lobby\npattern write device/%u/#\nuser ops\ntopic plant/#\ntopic deny plant/secret\n");
        assertThat(run(
                        "mosquitto_passwd",
                        "-c",
                        "-b",
                        directory.resolve("passwords").toString(),
                        "pump",
                        "p1"))
                .doesNotContain("failed");
        assertThat(run("mosquitto_passwd", "-b", directory.resolve("passwords").toString(), "ops", "p2"))
                .doesNotContain("failed");

        Shell.Result result = convert("mosquitto", "mosquitto.conf");
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.err())
                .contains("mosquitto.conf:2: persistence is not carried over", "acl:1: this rule is left out");
        start();
        assertThat(mayPublish(port, "pump", "p1", "device/pump/x")).isTrue();
        assertThat(mayPublish(port, "pump", "p2", "device/pump/x")).isFalse();
        assertThat(mayPublish(port, "pump", "p1", "device/ops/x")).isFalse();
        assertThat(mayPublish(port, "ops", "p2", "plant/valve")).isTrue();
        assertThat(mayPublish(port, "ops", "p2", "plant/secret")).isFalse();
        assertThat(convert("mosquitto", "mosquitto.conf").err()).contains("sluice.conf exists");
    }

    @Test
    void emqxsUsersRulesAndQueuesHoldAsTheyDid() throws Exception {
        int port = ChildServer.freePort();
        write("emqx.conf", """
                node { name = "emqx@127.0.0.1" }
                listeners.tcp.default { bind = "127.0.0.1:%d", max_connections = 1000, acceptors = 16 }
                mqtt { max_packet_size = 2MB, max_subscriptions = infinity }
                """.formatted(port));
        write("cluster.hocon", """
                listeners.tcp.default.bind = 1883
                authentication = [{mechanism = password_based, backend = built_in_database, user_id_type = username
                  password_hash_algorithm {name = sha256, salt_position = suffix}}]
                """);
        write("acl.conf", """
                %% Operators, from this machine only.
                {allow, {'and', [{username, "ops"}, {ipaddr, "127.0.0.0/8"}]}, all, ["#"]}.
                {deny, all, subscribe, ["$SYS/#", {eq, "#"}]}.
                {allow, all, publish, [<<"device/${username}/#">>]}.
                {deny, all}.
                """);
        String hash =
                HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest("p1salt".getBytes(UTF_8)));
        write(
                "users.csv",
                "user_id,password_hash,salt,is_superuser\npump," + hash + ",salt,false\nops," + hash + ",salt,false\n");
        write(
                "queues.json",
                "{\"data\": [{\"name\": \"status\", \"topic_filter\": \"device/+/status\", \"is_lastvalue\": true, \"ping_interval\": 10000}], \"meta\": {}}");

        Shell.Result result = convert("emqx", "emqx.conf", "cluster.hocon", "users.csv", "queues.json");
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(result.err())
                .contains(
                        "emqx.conf:1: node is not",
                        "emqx.conf:2: listeners.tcp.default.acceptors is not",
                        "emqx.conf:3: not carried over: mqtt.max_subscriptions");
        start();
        assertThat(mayPublish(port, "pump", "p1", "device/pump/status")).isTrue();
        assertThat(mayPublish(port, "pump", "p2", "device/pump/status")).isFalse();
        assertThat(mayPublish(port, "pump", "p1", "plant/valve")).isFalse();
        assertThat(mayPublish(port, "ops", "p1", "plant/valve")).isTrue();
        assertThat(RestClient.beside(directory.resolve("data"))
                        .progress("status", "default")
                        .path("lag")
                        .asInt())
                .isOne();
    }

    private static final String DASHBOARDS_SSL = """
            ssl {
              ciphers = [], depth = 10, enable = false, hibernate_after = "5s", log_level = notice
              middlebox_comp_mode = true, partial_chain = false, reuse_sessions = true, secure_renegotiate = true
              server_name_indication = disable, verify = verify_peer, versions = ["tlsv1.3", "tlsv1.2", "tlsv1.1"]
            }""";

    /** A certificate that is its own authority. */
    private void issue(String name) throws Exception {
        Path file = directory.resolve(name);
        Files.createDirectories(file.resolveSibling(""));
        assertThat(run(("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=kiln"
                                + " -addext subjectAltName=IP:127.0.0.1 -keyout " + file + ".key -out " + file + ".pem")
                        .split(" ", -1)))
                .doesNotContain("failed");
    }

    private String publishOverTls(int port, String authority, String options) throws Exception {
        return run(("mosquitto_pub -V 5 -q 1 -h 127.0.0.1 -t a -m x -p " + port + " --cafile "
                        + directory.resolve(authority) + options)
                .split(" ", -1));
    }

    @Test
    void aStockEmqxThatWasSetUpInItsDashboardImportsAndStarts() throws Exception {
        int port = ChildServer.freePort();
        issue("data/certs/server");
        Files.createDirectories(directory.resolve("data/configs"));
        Files.createDirectories(directory.resolve("data/authz"));
        Files.createDirectories(directory.resolve("etc"));
        write("etc/emqx.conf", "node { name = \"emqx@127.0.0.1\", cookie = c, data_dir = data }");
        write("etc/emqx.env", "# EMQX_SECURITY_PROFILE=hardened\n");
        write("etc/acl.conf", "{allow, all}.");
        write("data/authz/acl.conf", """
                {allow, {username, {re, "^dashboard$"}}, subscribe, ["$SYS/#"]}.
                {deny, {user, {re, "^lo\\\\.st$"}}, publish, ["a"]}.
                {allow, {ipaddr, "127.0.0.1"}, all, ["$SYS/#", "#"]}.
                {deny, all, subscribe, ["$SYS/#", {eq, "#"}, {eq, "+/#"}]}.
                {allow, {security_profile, legacy}}.
                """);
        write("data/configs/cluster.hocon", """
                authentication = [
                  {mechanism = jwt, use_jwks = false, algorithm = "hmac-based", secret = s3, secret_base64_encoded = false
                   acl_claim_name = acl, disconnect_after_expire = true, enable = true, from = password, verify_claims = ""}
                  {mechanism = jwt, use_jwks = false, algorithm = "public-key", public_key = "data/certs/server.pem"}
                  {mechanism = password_based, backend = mysql, server = "127.0.0.1:%2$d", database = iot, username = iot
                   password = pw, auto_reconnect = true, pool_size = 8, precondition = "", query_timeout = "5s"
                   password_hash_algorithm {name = sha256, salt_position = suffix}
                   query = \"""~
                     SELECT password_hash, salt FROM "user"
                       WHERE username = ${username}~\"""
                   %3$s}
                  {mechanism = password_based, backend = http, method = post, url = "http://127.0.0.1:%2$d/auth"
                   body {password = "${password}", username = "${username}"}, headers {"content-type" = "application/json"}
                   connect_timeout = "15s", enable_pipelining = 100, max_inactive = "10s", request_timeout = "5s"
                   %3$s}
                ]
                authorization {
                  cache {enable = true, excludes = [], max_size = 32, ttl = "1m"}, deny_action = ignore, no_match = allow
                  sources = [{enable = true, path = "data/authz/acl.conf", type = file}, {enable = false, type = redis}]
                }
                psk_authentication {enable = false, chunk_size = 50, separator = ":"}
                exhook.servers = [{enable = false, name = old}]
                plugins {install_dir = plugins, states = []}
                mqtt {client_attrs_init = [], clientid_override = disabled, idle_timeout = "15s", max_inflight = 32
                  max_packet_size = "1MB", peer_cert_as_clientid = disabled, peer_cert_as_username = disabled
                  server_keepalive = disabled, session_expiry_interval = "2h", use_username_as_clientid = false}
                listeners {
                  tcp.default = marked_for_deletion
                  wss.default {bind = "0.0.0.0:8084", enable = false}
                  ssl.default {
                    acceptors = 16, access_rules = ["allow all"], bind = "127.0.0.1:%1$d", enable = true, enable_authn = true
                    max_conn_rate = infinity, max_connections = infinity, messages_rate = "100/s", mountpoint = ""
                    proxy_protocol = false, proxy_protocol_timeout = "3s", zone = default, tcp_options {backlog = 1024}
                    ssl_options {
                      cacertfile = "${EMQX_ETC_DIR}/certs/cacert.pem", certfile = "data/certs/server.pem"
                      keyfile = "data/certs/server.key", ciphers = [], depth = 10, enable_crl_check = false
                      fail_if_no_peer_cert = false, ocsp {enable_ocsp_stapling = false}, verify = verify_none
                      versions = ["tlsv1.3", "tlsv1.2"]
                    }
                  }
                }
                """.formatted(port, ChildServer.freePort(), DASHBOARDS_SSL));

        assertThat(convert("emqx", "etc/emqx.conf", "data/configs/cluster.hocon", "etc/acl.conf")
                        .err())
                .contains("etc/acl.conf is not the file in use");
        Shell.Result result = convert("emqx", "etc/emqx.conf", "data/configs/cluster.hocon");
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(Files.readString(directory.resolve("out/sluice.conf")))
                .contains("\"SELECT password_hash, salt FROM \\\"user\\\"\\n  WHERE username = ${username}\"");
        start();
        String token = " -P " + Tokens.hmac("s3", "{}");
        assertThat(publishOverTls(port, "data/certs/server.pem", " -u pump" + token))
                .isEmpty();
        assertThat(publishOverTls(port, "data/certs/server.pem", " -u lo.st" + token))
                .contains("Not authorized");

        write("etc/emqx.env", "EMQX_SECURITY_PROFILE=hardened\n");
        assertThat(convert("emqx", "etc/emqx.conf").err()).contains("emqx.env:1: The hardened security profile");
    }

    @Test
    void whatNoRuleMatchesIsDeniedUnlessTheFilesSayOtherwise() throws IOException {
        write("emqx.conf", "# EMQX 6 denies by default, and EMQX 5 allows.");
        write("acl.conf", "{allow, all, publish, [\"a\"]}.");
        assertThat(convert("emqx", "emqx.conf").err()).contains("authorization.no_match is not set");
        assertThat(directory.resolve("out/sluice.conf")).content().contains("\"no_match\"=deny");
    }

    @Test
    void debiansMosquittoStillNeedsCertificatesThoughACommentFollowsTheOption() throws Exception {
        int port = ChildServer.freePort();
        issue("kiln");
        Files.createDirectory(directory.resolve("conf.d"));
        write(
                "mosquitto.conf",
                "pid_file /run/m.pid\nlog_dest file /var/log/m.log\ninclude_dir " + directory.resolve("conf.d"));
        write("conf.d/README", "Files that end in .conf are read.");
        write("conf.d/tls.conf", """
                per_listener_settings false
                allow_anonymous true
                listener %d 127.0.0.1 # devices
                cafile kiln.pem
                certfile kiln.pem
                keyfile kiln.key
                require_certificate true # each has one
                use_identity_as_username true
                """.formatted(port));
        Shell.Result result = convert("mosquitto", "mosquitto.conf");
        assertThat(result.status()).as(result.err()).isZero();
        start();
        assertThat(publishOverTls(port, "kiln.pem", "")).contains("failed");
        assertThat(publishOverTls(
                        port,
                        "kiln.pem",
                        " --cert " + directory.resolve("kiln.pem") + " --key " + directory.resolve("kiln.key")))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            emqx      |                                                    | {deny, {username, {re, "^x"}}, all, ["#"]}.    | acl.conf:1: a rule with a pattern
            emqx      |                                                    | {allow, {user, "*"}, all, ["#"]}.              | acl.conf:1: a rule with a pattern
            emqx      |                                                    | {allow, all, {publish, [{qos, 1}]}, ["#"]}.    | acl.conf:1: a rule that depends on the QoS
            emqx      |                                                    | {deny, all, all, ["a/${cert_subject}"]}.       | acl.conf:1: this rule cannot be carried over
            emqx      |                                                    | {deny, all, all, ["a"]}                        | acl.conf:1: cannot read
            emqx      | authorization.sources = [{type = redis}]           | {allow, all}.                                  | broker.conf:1: The authorization source "redis"
            emqx      | listeners.tcp.default.mountpoint = "a/"            | {allow, all}.                                  | broker.conf:1: listeners.tcp.default.mountpoint
            emqx      | listeners.tcp.x.access_rules = ["deny 10.0.0.1"]   | {allow, all}.                                  | broker.conf:1: listeners.tcp.x.access_rules
            emqx      | authentication = [{mechanism = scram}]             | {allow, all}.                                  | broker.conf:1: not carried over: authentication
            emqx      | node.default_listener_address = loopback           | {allow, all}.                                  | broker.conf:1: node.default_listener_address
            emqx      | plugins.states = [{name_vsn = a, enable = true}]   | {allow, all}.                                  | broker.conf:1: plugins.states
            emqx      | psk_authentication.enable = true                   | {allow, all}.                                  | broker.conf:1: psk_authentication
            emqx      |                                                    | {deny, {user, {re, "^a.b$"}}, all, ["#"]}.     | acl.conf:1: a rule with a pattern
            emqx      |                                                    | {deny, all, publish, ["$delayed/#"]}.          | acl.conf:1: a rule that denies delaying
            mosquitto | require_certificate 1                              |                                                | broker.conf:1: require_certificate without
            mosquitto | plugin /usr/lib/dynamic_security.so                |                                                | broker.conf:1: plugin cannot
            mosquitto | crlfile revoked.pem                                |                                                | broker.conf:1: crlfile cannot
            mosquitto | acl_file acl.conf                                  | topic read lobby                               | acl.conf:1: a rule for anonymous clients
            mosquitto | acl_file acl.conf                                  | pattern deny a/${clientid}                     | acl.conf:1: this line cannot
            """)
    void whatWouldLetInMoreIsAnErrorAndNothingIsWritten(String broker, String config, String acl, String error)
            throws IOException {
        write("broker.conf", Objects.requireNonNullElse(config, "# the defaults"));
        write("acl.conf", Objects.requireNonNullElse(acl, ""));
        Shell.Result result = convert(broker, "broker.conf");
        assertThat(result.status()).isOne();
        assertThat(result.err()).contains(error);
        assertThat(directory.resolve("out")).doesNotExist();
    }

    @Test
    void checkConfigListsEveryErrorAndPointsFromEmqxsKeysToOurs() throws IOException {
        Path file = write("sluice.conf", """
                authorization.no_match = deny
                listeners.tcp.default { enable_authn = false, max_connections = 5 }
                mqtt.max_topic_levels = 5
                auth.acl = [{permission = deny, topic = "a/*"}, {permission = deny, topic = b}, {permission = dney, topic = c}]
                sinks.db { type = sqll }
                queues."a.b" { topic_filter = "a/#/b" }
                queues.c { topic_filter = c, groups.default { sink = db, ttl = soon } }
                """);
        List<String> errors =
                new Shell(directory).fails("check-config " + file).lines().toList();
        assertThat(errors).hasSize(10).last().asString().contains("9 errors");
        assertThat(String.join("\n", errors))
                .contains(
                        ":1: authorization: this key is EMQX's. Write auth.no_match",
                        "enable_authn: this key is EMQX's. Write auth.allow_anonymous",
                        "max_connections: this key is EMQX's. Write mqtt.max_connections",
                        ":3: mqtt.max_topic_levels: this key is EMQX's. Sluice has no",
                        "auth.acl.1.topic",
                        "auth.acl.3.permission",
                        "sinks.db.type",
                        "queues.a.b.topic_filter",
                        "ttl")
                .doesNotContain("Did you mean \"max_topic_alias");
    }
}
