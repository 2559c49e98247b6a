package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.auth.UsersFile;
import sluice.login.Tokens;
import sluice.record.Kind;
import sluice.servers.ChildServer;
import sluice.setting.Fields;

class AccessIT extends BrokerScenario {
    private static final String JWT = "authentication = [{mechanism = jwt, algorithm = hmac-based, secret = s}]";
    private static final String SECRET_IS_DENIED =
            "auth.acl = [{permission = deny, clientid = spy, topic = \"t/secret/#\"}]";

    private void reload(String hocon) {
        authenticator.prepare(authSettings(new Fields(json(hocon), ""))).apply();
    }

    @ParameterizedTest
    @ValueSource(strings = {"t/secret/a", "$share/g/t/secret/a", "$queue/q", "$share/q/t/#", "$queue/new/t/+/a"})
    void noFormOfSubscriptionReachesADeniedTopic(String filter) {
        start(SECRET_IS_DENIED);
        createQueue("");
        assertThat(connect("spy").trySubscribe(filter, 1).code()).isEqualTo(0x87);
        assertThat(engine.catalog().find("new")).isNull();
    }

    @Test
    void aClientIsDisconnectedWhenItsTokenExpires() {
        start(JWT);
        connect(Hello.v5("warm").user("", Tokens.hmac("s", "{}")));
        setClock(Instant.ofEpochSecond(2_000_000_000));
        connect(Hello.v5("d").user("", Tokens.hmac("s", "{'exp':2000000002}"))).expectDismissal(0x87);
    }

    @Test
    void aTokensRulesAndItsHoldOnTheSessionOutlastARestart() {
        String config = JWT + ", auth { allow_anonymous = true, no_match = deny }";
        start(config);
        createQueue("");
        Hello device = Hello.v5("d").persistent().will("t/d", 60).user("", Tokens.hmac("s", "{'acl':{'pub':['t/d']}}"));
        assertThat(connect(device).publish("t/other", "x").code()).isEqualTo(0x87);
        start(config);
        assertThat(attempt(Hello.v5("d").persistent()).connack.code()).isEqualTo(0x87);
        skipSeconds(61);
        eventually(() -> assertThat(group().ready()).isOne());
    }

    @Test
    void aClientIsToldWhenItsAuthenticatorIsAway() {
        start("authentication = [{mechanism = password_based, backend = http, url = \"http://127.0.0.1:"
                + ChildServer.freePort() + "\"}]");
        assertThat(attempt(Hello.v5("d").user("ann", "p")).connack.code()).isEqualTo(0x88);
        assertThat(attempt(Hello.level(4, "d").user("ann", "p")).connack.code()).isEqualTo(3);
    }

    @Test
    void aUserNameMayBeTheClientId() {
        start("mqtt.use_username_as_clientid = true");
        RawClient first = connect(Hello.v5("a").user("ann", "p"));
        connect(Hello.v5("b").user("ann", "p"));
        first.expectDismissal(0x8E);
        assertThat(engine.clients().get("ann").join().connected()).isTrue();
    }

    @Test
    void aCertificateIsTheLoginAndCannotTakeAnotherName() throws Exception {
        for (String name : List.of("server", "kiln")) {
            Programs.output(
                    directory,
                    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /O=acme/CN="
                            + name + " -addext subjectAltName=IP:127.0.0.1 -keyout " + name + ".key -out " + name
                            + ".pem");
        }
        String password = UsersFile.addGenerated(directory.resolve("users.txt"), "pump");
        start("""
            listeners.ssl.default { bind = 0, ssl_options { certfile = server.pem, keyfile = server.key, cacertfile = kiln.pem, verify = verify_peer } }
            mqtt { peer_cert_as_username = cn, peer_cert_as_clientid = dn }
            auth { no_match = deny, acl = [{permission = allow, topic = "t/${username}"}] }""");
        createQueue("");
        String asPump = "mosquitto_pub -h 127.0.0.1 -p " + port("ssl.default")
                + " --cafile server.pem --cert kiln.pem --key kiln.key -c -q 1 -m x -i pump -u pump -P " + password;
        assertThat(Programs.run(directory, asPump + " -t t/kiln").status()).isZero();
        Programs.run(directory, asPump + " -V 5 -t t/pump");
        assertThat(group().ready()).isOne();
        assertThat(engine.clients().get("CN=kiln,O=acme").join()).isNotNull();
        assertThat(attempt(Hello.v5("x").user("kiln", "")).connack.code()).isEqualTo(0x86);

        reload("auth.certificate_needs_login = true");
        assertThat(Programs.run(directory, asPump + " -t t/kiln").status()).isNotZero();
    }

    @Test
    void theQueueOfUnmatchedMessagesIsOnlyForThoseWhoMayReadEveryTopic() {
        start(SECRET_IS_DENIED);
        engine.queues()
                .create(json("name = unmatched, topic_filter = \"$SYS/unmatched\""), "test")
                .join();
        assertThat(connect("spy").trySubscribe("$queue/unmatched", 1).code()).isEqualTo(0x87);
        assertThat(connect("other").trySubscribe("$queue/unmatched", 1).code()).isOne();
    }

    @ParameterizedTest
    @CsvSource({"#,0", "#,60", "$share/g/t/#,0"})
    void aWiderFilterIsGrantedButDeniedMessagesAreWithheld(String filter, int sessionExpiry) {
        start(SECRET_IS_DENIED);
        RawClient publisher = connect("p");
        publisher.retain("t/secret/a", "retained");
        RawClient spy = connect(Hello.v5("spy").with(Bytes.sessionExpiry(sessionExpiry)))
                .subscribe(filter, 1);
        publisher.publish("t/secret/a", "live");
        publisher.publish("t/open", "open");
        assertThat(spy.take(1)).containsExactly("open");
    }

    @Test
    void aQueueCreatedLaterIsNotServedToAClientThatMayNotReadAllOfIt() {
        start(SECRET_IS_DENIED);
        connect("spy").subscribe("$queue/q", 1).subscribe("$share/q/t/#", 1);
        createQueue("");
        connect("p").publish("t/secret/a", "x");
        assertThat(group().consumers()).isEmpty();
        assertThat(group().ready()).isEqualTo(1);
    }

    @Test
    void aDeniedTopicTakesNoPublishRetainedMessageOrWill() {
        start(SECRET_IS_DENIED);
        assertThat(connect("spy").retain("t/secret/a", "x").code()).isEqualTo(0x87);
        assertThat(stats().retained()).isZero();
        assertThat(attempt(Hello.v5("spy").will("t/secret/a", 0)).connack.code())
                .isEqualTo(0x87);
    }

    @Test
    void aReloadDetachesAConsumerAndCancelsAWillThatAreNoLongerAllowed() {
        createQueue("");
        RawClient spy = connect(Hello.v5("spy").will("t/secret/will", 0)).subscribe("$queue/q", 1);
        reload(SECRET_IS_DENIED);
        assertThat(group().consumers()).isEmpty();
        spy.close();
        eventually(() -> assertThat(stats().connections()).isZero());
        assertThat(group().totals().enqueued()).isZero();
    }

    @Test
    void aRepeatThatIsNoLongerAllowedFreesItsPacketIdForAnotherMessage() {
        createQueue("");
        Hello device = Hello.v5("spy").persistent();
        connect(device).offer(7, false, "t/secret/1", "first");
        reload(SECRET_IS_DENIED);
        RawClient again = connect(device);
        assertThat(again.offer(7, true, "t/secret/1", "first").code()).isEqualTo(0x87);
        assertThat(again.offer(7, false, "t/1", "second").code()).isZero();
        assertThat(group().lag()).isEqualTo(2);
    }

    @Test
    void usersMustLogInAndOneThatIsRemovedIsDisconnected() {
        Path users = directory.resolve("users.txt");
        UsersFile.add(users, "meter", "secret one".toCharArray());
        UsersFile.add(users, "worker", "secret two".toCharArray());
        start("auth.users_file = users.txt");
        assertThat(attempt(Hello.v5("c")).connack.code()).isEqualTo(0x87);
        assertThat(attempt(Hello.level(4, "c").user("meter", "wrong")).connack.code())
                .isEqualTo(4);
        RawClient client = connect(Hello.v5("c").user("meter", "secret one"));
        assertThat(attempt(Hello.v5("c").user("meter", "wrong")).connack.code()).isEqualTo(0x86);
        client.ping();
        UsersFile.remove(users, "meter");
        reload("auth.users_file = users.txt");
        client.expectDismissal(0x87);
    }

    private void addUsers(String... names) {
        Stream.of(names).forEach(name -> UsersFile.add(directory.resolve("users.txt"), name, "pw".toCharArray()));
    }

    private void assertOthersAreRefused(String clientId) {
        for (Hello other : List.of(
                Hello.v5(clientId).user("d7", "pw"),
                Hello.v5(clientId).persistent().user("d7", "pw").will("t/will", 0),
                Hello.v5(clientId))) {
            assertThat(attempt(other).connack.code()).isEqualTo(0x87);
        }
        assertThat(attempt(Hello.level(4, clientId).user("d7", "pw")).connack.code())
                .isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "b", "c"})
    void aSessionAndWhatWaitsThereBelongToItsUser(String clientId) {
        addUsers("d5", "d7");
        start("auth.allow_anonymous = true");
        Hello owner = Hello.v5(clientId).persistent().user("d5", "pw");
        RawClient connected = connect(owner).subscribe("cmd", 1);
        assertOthersAreRefused(clientId);
        connected.ping();
        connected.disconnect();
        awaitOffline(clientId);
        connect("operator").publish("cmd", "open");
        assertOthersAreRefused(clientId);

        assertThat(connect(owner).take(1)).containsExactly("open");
        assertThat(stats().takeovers()).isEmpty();
    }

    @Test
    void aConnectionWithNoStoredSessionKeepsItsIdWhileItLasts() {
        addUsers("d5", "d7");
        start("auth.allow_anonymous = true");
        RawClient first = connect(Hello.v5("c").user("d5", "pw"));
        assertOthersAreRefused("c");
        RawClient second = connect(Hello.v5("c").user("d5", "pw"));
        first.expectDismissal(0x8E);
        second.disconnect();
        eventually(() -> assertThat(stats().connections()).isZero());
        connect(Hello.v5("c").user("d7", "pw"));
    }

    @Test
    void aSessionOutlastsItsUserAndARestartUntilItIsKicked() {
        addUsers("d5", "d7");
        connect(Hello.v5("c").persistent().user("d5", "pw")).disconnect();
        UsersFile.remove(directory.resolve("users.txt"), "d5");
        start("auth.allow_anonymous = true");
        assertOthersAreRefused("c");

        engine.clients().kick("c", "test").join();

        connect(Hello.v5("c").user("d7", "pw"));
    }

    @Test
    void aSessionFromBeforeThereWereUsersGoesToTheUserOfItsNameOrElseToAnyone() {
        connect(Hello.v5("named").persistent().user("d5", ""))
                .subscribe("cmd", 1)
                .disconnect();
        connect(Hello.v5("unnamed").persistent().user("someone", ""))
                .subscribe("cmd", 1)
                .disconnect();
        awaitOffline("named");
        awaitOffline("unnamed");
        connect("operator").publish("cmd", "open");
        addUsers("d5", "d7");
        start("auth.allow_anonymous = true");

        assertOthersAreRefused("named");
        assertThat(connect(Hello.v5("named").persistent().user("d5", "pw")).take(1))
                .containsExactly("open");
        assertThat(connect(Hello.v5("unnamed").persistent().user("d7", "pw")).take(1))
                .containsExactly("open");
    }

    @Test
    void aDelayedWillIsCheckedAgainWhenItComesDue() {
        createQueue("");
        for (String clientId : List.of("spy", "other")) {
            connect(Hello.v5(clientId).persistent().will("t/secret/" + clientId, 600))
                    .close();
            awaitOffline(clientId);
        }
        RawClient watcher = connect("watcher").subscribe("t/#", 1);
        reload(SECRET_IS_DENIED);

        engine.clients().kick("spy", "test").join();
        engine.clients().kick("other", "test").join();

        assertThat(watcher.take(1)).containsExactly("gone");
        eventually(() -> assertThat(stored(Kind.WILL_DUE)).isZero());
        assertThat(group().totals().enqueued()).isOne();
    }
}
