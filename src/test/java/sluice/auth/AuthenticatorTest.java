package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.auth.Authenticator.Verdict;
import sluice.setting.Refusal;

class AuthenticatorTest {
    private static final String HOST = "192.0.2.1";

    private final AtomicLong nowMs = new AtomicLong();
    private final Path directory;
    private final Path users;
    private final Authenticator authenticator;

    AuthenticatorTest(@TempDir Path directory) {
        this.directory = directory;
        this.users = directory.resolve("users.txt");
        this.authenticator = new Authenticator(Settings.auth("{}", directory), () -> Instant.ofEpochMilli(nowMs.get()));
    }

    @AfterEach
    void close() {
        authenticator.close();
    }

    @ParameterizedTest
    @CsvSource({
        "auto,  false, ACCEPTED,       NOT_AUTHORIZED",
        "auto,  true,  NOT_AUTHORIZED, NOT_AUTHORIZED",
        "true,  false, ACCEPTED,       ACCEPTED",
        "TRUE,  true,  ACCEPTED,       ACCEPTED",
        "false, false, NOT_AUTHORIZED, NOT_AUTHORIZED"
    })
    void anonymousAccessFollowsTheSetting(String setting, boolean withUsers, Verdict onLoopback, Verdict elsewhere) {
        if (withUsers) {
            UsersFile.add(users, "ann", "secret".toCharArray());
        }
        reload("{'allow_anonymous':'" + setting + "'}");
        assertThat(login(authenticator, "c", null, null, HOST, true, () -> false))
                .isCompletedWithValue(onLoopback);
        assertThat(login(authenticator, "c", "", null, HOST, false, () -> false))
                .isCompletedWithValue(elsewhere);
    }

    @Test
    void aNetworkListenerNeedsUsersOrAnExplicitChoice() {
        authenticator.checkListener("tcp.local", true);
        assertThatThrownBy(() -> authenticator.checkListener("tcp.default", false))
                .isInstanceOf(Refusal.class)
                .hasMessageContainingAll("tcp.default", "sluice user add", "allow_anonymous = true");
        reload("{'allow_anonymous':true}");
        authenticator.checkListener("tcp.default", false);
        addUser("ann", "secret", "{}");
        authenticator.checkListener("tcp.default", false);
    }

    @Test
    void aNameIsAnonymousWithoutUsersAndMustBeProvedWithThem() {
        assertThat(login(HOST, "anyone", "anything")).isCompletedWithValue(Verdict.ACCEPTED);
        addUser("安", "密码 é", "{'allow_anonymous':true}");
        assertThat(login(HOST, "anyone", "anything").join()).isEqualTo(Verdict.BAD_CREDENTIALS);
        assertThat(login(HOST, "安", "wrong").join()).isEqualTo(Verdict.BAD_CREDENTIALS);
        assertThat(login(authenticator, "c", "安", null, HOST, true, () -> false).join())
                .isEqualTo(Verdict.BAD_CREDENTIALS);
        assertThat(login(HOST, "安", "密码 é").join()).isEqualTo(Verdict.ACCEPTED);
    }

    @Test
    void aGeneratedPasswordNeedsNoPoolButAWrongGuessDoes() {
        String password = UsersFile.addGenerated(users, "pump");
        reload("{}");
        assertThat(login(HOST, "pump", "wrong").join()).isEqualTo(Verdict.BAD_CREDENTIALS);
        authenticator.close();
        assertThat(login(HOST, "pump", password)).isCompletedWithValue(Verdict.ACCEPTED);
        assertThat(login(HOST, "pump", "another")).isCompletedWithValue(Verdict.BUSY);
    }

    @Test
    void noHashIsWorkedOutForAClientThatHasGone() {
        addUser("ann", "secret", "{}");
        assertThat(login(authenticator, "c", "ann", "secret".getBytes(UTF_8), HOST, true, () -> true)
                        .join())
                .isEqualTo(Verdict.BUSY);
        assertThat(login(HOST, "ann", "secret").join()).isEqualTo(Verdict.ACCEPTED);
    }

    @Test
    void aSuperuserIsAboveTheRulesAndStaysOneWithANewPassword() {
        UsersFile.putAll(users, Map.of("root", new User(PasswordHash.ofRandom("secret"), true)));
        addUser("root", "changed", "{}");
        addUser("ann", "secret", "{'no_match':'deny'}");
        assertThat(authenticator.rights("c", "root", HOST, null).mayPublish("a"))
                .isTrue();
        assertThat(authenticator.rights("c", "ann", HOST, null).mayPublish("a")).isFalse();
    }

    @Test
    void onlyTheExactBytesOfAPasswordMatch() {
        PasswordHash hash = PasswordHash.of("a\uFFFD".toCharArray());
        assertThat(hash.matches("a\uFFFD".getBytes(UTF_8))).isTrue();
        assertThat(hash.matches("a\uFFFD\0".getBytes(UTF_8))).isFalse();
        assertThat(hash.matches(new byte[] {'a', -1})).isFalse();
        assertThat(PasswordHash.ofNobody().matches(new byte[0])).isFalse();
    }

    @Test
    void aStormOfValidLoginsIsAcceptedAndLaterOnesNeedNoHash() {
        addUser("fleet", "secret", "{}");
        List<CompletableFuture<Verdict>> storm = IntStream.range(0, 5000)
                .mapToObj(i -> login(HOST, "fleet", "secret"))
                .toList();
        assertThat(storm).allMatch(verdict -> verdict.join() == Verdict.ACCEPTED);
        reload("{}");
        authenticator.close();
        assertThat(login("192.0.2.2", "fleet", "secret")).isCompletedWithValue(Verdict.ACCEPTED);
    }

    @Test
    void anUnknownUserNeedsThePoolJustAsAWrongPasswordDoes() {
        addUser("ann", "secret", "{}");
        login(HOST, "ann", "secret").join();
        authenticator.close();
        assertThat(login(HOST, "ann", "wrong")).isCompletedWithValue(Verdict.BUSY);
        assertThat(login(HOST, "nobody", "wrong")).isCompletedWithValue(Verdict.BUSY);
    }

    @Test
    void aFloodBeyondTheQueueIsToldToComeBackAndNobodyWaitsForEver() {
        addUser("ann", "secret", "{}");
        List<CompletableFuture<Verdict>> flood = new ArrayList<>();
        while (flood.size() < 50 * PasswordChecker.MAX_WAITING
                && (flood.isEmpty() || flood.get(flood.size() - 1).getNow(null) != Verdict.BUSY)) {
            flood.add(login("host" + flood.size(), "ann", "guess"));
        }
        assertThat(flood.get(flood.size() - 1)).isCompletedWithValue(Verdict.BUSY);
        authenticator.close();
        assertThat(flood)
                .hasSizeGreaterThan(PasswordChecker.MAX_WAITING)
                .noneMatch(verdict -> verdict.orTimeout(60, TimeUnit.SECONDS).join() == Verdict.ACCEPTED);
    }

    @Test
    void aGuessingHostIsBlockedUntilItsWindowEnds() {
        addUser("ann", "secret", "{'failed_logins':{'max':3,'window':'10s'}}");
        for (int i = 0; i < 3; i++) {
            assertThat(login(HOST, "ann", "guess" + i).join()).isEqualTo(Verdict.BAD_CREDENTIALS);
        }
        assertThat(login("192.0.2.2", "ann", "secret").join()).isEqualTo(Verdict.ACCEPTED);
        nowMs.set(9_999);
        assertThat(login(HOST, "ann", "secret")).isCompletedWithValue(Verdict.TOO_MANY_FAILURES);
        nowMs.set(10_000);
        assertThat(login(HOST, "ann", "secret")).isCompletedWithValue(Verdict.ACCEPTED);
    }

    @Test
    void aBurstOfGuessesCannotOutrunTheLimit() {
        addUser("ann", "secret", "{'failed_logins':{'max':3}}");
        login("192.0.2.2", "ann", "secret").join();
        List<CompletableFuture<Verdict>> burst = Stream.of("a", "b", "c", "secret")
                .map(guess -> login(HOST, "ann", guess))
                .toList();
        assertThat(burst.stream().map(CompletableFuture::join))
                .containsExactly(
                        Verdict.BAD_CREDENTIALS,
                        Verdict.BAD_CREDENTIALS,
                        Verdict.BAD_CREDENTIALS,
                        Verdict.TOO_MANY_FAILURES);
    }

    @Test
    void aStalePasswordLocksNobodyOutAndWorksOnceItIsSet() {
        addUser("ann", "secret", "{'failed_logins':{'max':3}}");
        for (int i = 0; i < 100; i++) {
            assertThat(login(HOST, "ann", "stale").join()).isEqualTo(Verdict.BAD_CREDENTIALS);
        }
        assertThat(login(HOST, "ann", "secret").join()).isEqualTo(Verdict.ACCEPTED);
        addUser("ann", "stale", "{}");
        assertThat(login(HOST, "ann", "stale").join()).isEqualTo(Verdict.ACCEPTED);
        assertThat(login(HOST, "ann", "secret").join()).isEqualTo(Verdict.BAD_CREDENTIALS);
    }

    @Test
    void theLimiterForgetsTheOldestHostsRatherThanGrow() {
        FailedLogins failures =
                new FailedLogins(new FailedLogins.Limit(1, 60_000), () -> Instant.ofEpochMilli(nowMs.get()));
        for (int i = 0; i <= FailedLogins.MAX_REMEMBERED; i++) {
            failures.record("host" + i, "ann", "guess");
        }
        nowMs.set(1000);
        assertThat(failures.blockedForMs("host0", "ann")).isZero();
        assertThat(failures.blockedForMs("host1", "ann")).isEqualTo(59_000);
    }

    @Test
    void aReloadChangesNothingUntilItIsApplied() throws IOException {
        AtomicInteger reloads = new AtomicInteger();
        authenticator.onReload(reloads::incrementAndGet);
        Rights rights = authenticator.rights("c", null, "192.0.2.1", null);
        Update update = authenticator.prepare(Settings.auth("{'no_match':'deny'}", directory));
        Files.writeString(users, "broken");
        assertThatThrownBy(() -> reload("{'no_match':'deny'}")).isInstanceOf(Refusal.class);
        assertThat(rights.mayPublish("a")).isTrue();
        assertThat(reloads).hasValue(0);
        update.apply();
        assertThat(rights.mayPublish("a")).isFalse();
        assertThat(reloads).hasValue(1);
    }

    @Test
    void aReloadWithdrawsAdmission() {
        Rights anonymous = authenticator.rights("c", null, "192.0.2.1", null);
        assertThat(anonymous.stillAdmitted(true)).isTrue();
        addUser("ann", "secret", "{}");
        assertThat(anonymous.stillAdmitted(true)).isFalse();

        Rights ann = authenticator.rights("c", "ann", "192.0.2.1", null);
        addUser("bob", "secret", "{}");
        assertThat(ann.stillAdmitted(false)).isTrue();
        addUser("ann", "changed", "{}");
        assertThat(ann.stillAdmitted(false)).isFalse();
        assertThat(ann.mayReceive("a")).isTrue();
        UsersFile.remove(users, "ann");
        reload("{}");
        assertThat(ann.mayReceive("a")).isFalse();
    }

    @Test
    void removingTheLastUserLetsNobodyIn() {
        addUser("ann", "secret", "{}");
        UsersFile.remove(users, "ann");
        reload("{}");

        assertThat(login(HOST, "", "").join()).isEqualTo(Verdict.NOT_AUTHORIZED);
        assertThat(login(HOST, "ann", "secret").join()).isEqualTo(Verdict.NOT_AUTHORIZED);
        try (Authenticator restarted = new Authenticator(Settings.auth("{}", directory), Instant::now)) {
            assertThat(login(restarted, "c", null, null, HOST, true, () -> false))
                    .isCompletedWithValue(Verdict.NOT_AUTHORIZED);
        }
    }

    @Test
    void aUsersFileThatIsMissingOrNamesAUserTwiceIsRefused() throws IOException {
        assertThatThrownBy(() -> reload("{'users_file':'usres.txt'}"))
                .hasMessageContainingAll("auth.users_file", "usres.txt");

        addUser("ann", "secret", "{}");
        Files.writeString(users, Files.readString(users).repeat(2));
        assertThatThrownBy(() -> reload("{}")).hasMessageContainingAll("line 2", "\"ann\"");
        addUser("ann", "secret", "{}");

        Files.delete(users);
        assertThatThrownBy(() -> reload("{}")).hasMessageContaining("is gone");
        reload("{'allow_anonymous':true}");
    }

    /** One line's hash, copied for the users d0, d1 and so on. */
    private void addFleet(int size, String password) throws IOException {
        String hash = PasswordHash.of(password.toCharArray()).stored();
        Files.write(
                users,
                IntStream.range(0, size).mapToObj(i -> "d" + i + ":" + hash).toList());
        reload("{}");
    }

    @Test
    void usersWhoseLinesShareAHashAllGetIn() throws IOException {
        addFleet(30, "secret");

        for (int i = 0; i < 60; i++) {
            assertThat(login(HOST, "d" + i % 30, "secret").join()).isEqualTo(Verdict.ACCEPTED);
        }
    }

    @Test
    void devicesWithStalePasswordsKeepNoNeighbourOutWhileGuessingStaysLimited() throws IOException {
        addFleet(32, "secret");
        for (int i = 0; i < 30; i++) {
            assertThat(login(HOST, (i % 2 == 0 ? "d" : "removed") + i, "stale" + i)
                            .join())
                    .isEqualTo(Verdict.BAD_CREDENTIALS);
        }

        assertThat(login(HOST, "d30", "secret").join()).isEqualTo(Verdict.ACCEPTED);
        assertThat(login(HOST, "d0", "secret").join()).isEqualTo(Verdict.ACCEPTED);
        for (String name : List.of("d30", "d31", "nobody")) {
            assertThat(Stream.of("a", "b", "c", "secret")
                            .map(guess -> login(HOST, name, guess).join()))
                    .containsExactly(
                            Verdict.BAD_CREDENTIALS,
                            Verdict.BAD_CREDENTIALS,
                            Verdict.BAD_CREDENTIALS,
                            Verdict.TOO_MANY_FAILURES);
        }
    }

    @Test
    void aHostThatTriesEndlessNamesIsCutOffButForItsOwnUsersAndHoldsUpNoOtherHost() throws IOException {
        addFleet(2, "secret");
        login(HOST, "d0", "secret").join();
        List<CompletableFuture<Verdict>> flood = IntStream.range(0, 3 * PasswordChecker.MAX_WAITING)
                .mapToObj(i -> login(HOST, "name" + i, "guess"))
                .toList();

        assertThat(flood.get(flood.size() - 1)).isCompletedWithValue(Verdict.TOO_MANY_FAILURES);
        assertThat(login(HOST, "d0", "secret")).isCompletedWithValue(Verdict.ACCEPTED);
        assertThat(login("192.0.2.2", "d1", "secret").join()).isEqualTo(Verdict.ACCEPTED);
        assertThat(flood.get(FailedLogins.MAX_PER_HOST - 1)).isNotDone();
    }

    private CompletableFuture<Verdict> login(String host, String username, String password) {
        return login(authenticator, "c", username, password.getBytes(UTF_8), host, true, () -> false);
    }

    private void addUser(String name, String password, String settings) {
        UsersFile.add(users, name, password.toCharArray());
        reload(settings);
    }

    private void reload(String settings) {
        authenticator.prepare(Settings.auth(settings, directory)).apply();
    }

    private static CompletableFuture<Verdict> login(
            Authenticator at,
            String clientId,
            @Nullable String username,
            byte @Nullable [] password,
            String host,
            boolean loopback,
            BooleanSupplier gone) {
        return at.login(new Login(
                        clientId,
                        Objects.requireNonNullElse(username, ""),
                        password,
                        host,
                        loopback,
                        null,
                        false,
                        gone))
                .thenApply(Authenticator.Admission::verdict);
    }
}
