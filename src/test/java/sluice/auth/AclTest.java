package sluice.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.message.TopicFilter;
import sluice.setting.Refusal;

class AclTest {
    private final Path directory;
    private final Authenticator authenticator = Authenticator.open();

    AclTest(@TempDir Path directory) {
        this.directory = directory;
    }

    @AfterEach
    void close() {
        authenticator.close();
    }

    @Test
    void aWiderFilterIsGrantedButNotAsAQueue() {
        use("allow", "{'permission':'deny','username':'*','action':'subscribe','topic':'secret/#'}");
        Rights rights = authenticator.rights("c", null, "192.0.2.1", null);
        assertThat(rights.maySubscribe(TopicFilter.parse("#"))).isTrue();
        assertThat(rights.maySubscribe(TopicFilter.parse("secret/+"))).isFalse();
        assertThat(rights.mayReadAll(TopicFilter.parse("+/a"))).isFalse();
        assertThat(rights.mayReadAll(TopicFilter.parse("public/#"))).isTrue();
        assertThat(rights.mayReceive("secret")).isFalse();
        assertThat(rights.mayPublish("secret")).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "10.1.255.255,true",
        "10.2.0.0,false",
        "192.0.2.7,true",
        "192.0.2.8,false",
        "fe80:0:0:0:0:0:0:1%eth0,true",
        "fec0::1,false",
        "a01:0::,false",
        "'',false"
    })
    void rulesPickClientsByAddress(String host, boolean matches) {
        use("deny", "{'permission':'allow','ipaddr':['10.1.0.0/16','192.0.2.7','fe80::/10'],'topic':'a'}");
        assertThat(authenticator.rights("c", null, host, null).mayPublish("a")).isEqualTo(matches);
    }

    @Test
    void anExactRuleIsAboutThatFilterAlone() {
        Rights rights = authenticator.rights("c", null, "192.0.2.1", null);
        use(
                "allow",
                "{'permission':'allow','topic':'a/#'},{'permission':'deny','topic':'eq #'},{'permission':'deny','topic':'eq b/${clientid}'}");
        assertThat(rights.maySubscribe(TopicFilter.parse("#"))).isFalse();
        assertThat(rights.mayReadAll(TopicFilter.parse("#"))).isFalse();
        assertThat(rights.mayReadAll(TopicFilter.parse("c/#"))).isTrue();
        assertThat(rights.mayReceive("c/1")).isTrue();
        assertThat(rights.mayPublish("b/c")).isTrue();
        assertThat(rights.mayPublish("b/${clientid}")).isFalse();

        use("deny", "{'permission':'allow','topic':'eq a/#'}");
        assertThat(rights.mayReadAll(TopicFilter.parse("a/#"))).isTrue();
        assertThat(rights.maySubscribe(TopicFilter.parse("a/1"))).isFalse();
        assertThat(rights.maySubscribe(TopicFilter.parse("#"))).isFalse();
        assertThat(rights.mayReceive("a/1")).isTrue();
        assertThat(rights.mayPublish("a/1")).isFalse();
    }

    @Test
    void aRuleForAKeyHoldsNoClientAndMustNotMisspellIt() {
        String rule = "{'permission':'deny','api_key':'gatewey','topic':'#'}";
        use("allow", rule);
        assertThat(authenticator.rights("gatewey", "gatewey", "192.0.2.1", null).mayPublish("a"))
                .isTrue();
        KeyRules rules =
                Settings.auth("{'acl':[" + rule + "]}", directory).acl().keyRules();
        ApiKeys.parse("ops:secret").holdTo(rules);
        assertThatThrownBy(() -> ApiKeys.parse("gateway:secret").holdTo(rules))
                .hasMessageContainingAll("auth.acl.1.api_key", "Did you mean \"gateway\"");
    }

    @Test
    void rulesPickClientsByNameAndId() {
        UsersFile.add(directory.resolve("users.txt"), "ann", "secret".toCharArray());
        use(
                "deny",
                "{'permission':'allow','username':'ann','clientid':'c1','topic':'a'},{'permission':'allow','topic':'u/${username}-${clientid}'}");
        assertThat(authenticator.rights("c1", "ann", "192.0.2.1", null).mayPublish("a"))
                .isTrue();
        assertThat(authenticator.rights("c2", "ann", "192.0.2.1", null).mayPublish("a"))
                .isFalse();
        assertThat(authenticator.rights("c1", null, "192.0.2.1", null).mayPublish("a"))
                .isFalse();
        assertThat(authenticator.rights("${username}", "ann", "192.0.2.1", null).mayPublish("u/ann-${username}"))
                .isTrue();
        assertThat(authenticator.rights("c1", null, "192.0.2.1", null).mayPublish("u/-c1"))
                .isFalse();
    }

    @Test
    void aNameThatWasOnlyClaimedLosesRightsAndGainsNoneEvenLater() {
        String rules =
                "{'permission':'deny','username':'ann','topic':'open/not-ann'},{'permission':'allow','topic':'open/#'},"
                        + "{'permission':'allow','username':'ann','topic':'admin'},{'permission':'allow','topic':'home/${username}'}";
        use("deny", rules);
        Rights claimed = authenticator.rights("c", "ann", "192.0.2.1", null);
        UsersFile.add(directory.resolve("users.txt"), "ann", "secret".toCharArray());
        use("deny", rules);
        List<String> topics = List.of("open/a", "open/not-ann", "admin", "home/ann");
        assertThat(topics.stream().filter(claimed::mayPublish)).containsExactly("open/a");
        assertThat(topics.stream().filter(authenticator.rights("c", "ann", "192.0.2.1", null)::mayPublish))
                .containsExactly("open/a", "admin", "home/ann");
    }

    @ParameterizedTest
    @ValueSource(strings = {"+", "#", "a/b", "", "$SYS"})
    void anOddClientIdEarnsNoAllow(String clientId) {
        use("deny", "{'permission':'allow','topic':'${clientid}/#'}");
        assertThat(List.of("a/b/c", "x/y", "/y", "$SYS/y"))
                .noneMatch(authenticator.rights(clientId, null, "192.0.2.1", null)::mayReceive);
        assertThat(authenticator.rights("x", null, "192.0.2.1", null).mayReceive("x/y"))
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"+", "#", "a/b", ""})
    void anOddClientIdEscapesNoDeny(String clientId) {
        use("allow", "{'permission':'deny','topic':'cmd/${clientid}/set'}");
        Rights rights = authenticator.rights(clientId, null, "192.0.2.1", null);
        assertThat(rights.maySubscribe(TopicFilter.parse("cmd/#"))).isFalse();
        assertThat(rights.mayPublish("cmd/a/b/set")).isFalse();
        assertThat(rights.mayPublish("other")).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"$a", "$a/b"})
    void aClientIdThatNamesASystemTopicEscapesNoDeny(String clientId) {
        use("allow", "{'permission':'deny','topic':'${clientid}/set'}");
        assertThat(authenticator.rights(clientId, null, "192.0.2.1", null).mayPublish(clientId + "/set"))
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'acl':[{'topic':'a'}]}                                    | auth.acl.1.permission: is required
            {'acl':[{'permission':'deny','topic':'a/#/b'}]}            | auth.acl.1.topic: "a/#/b" is not a topic filter
            {'acl':[{'permission':'deny','topic':'${user}'}]}          | unknown placeholder
            {'acl':[{'permission':'deny','topic':'$queue/a'}]}         | would never match
            {'acl':[{'permission':'deny','topic':'a','usrname':'x'}]}  | Did you mean "username"?
            {'acl':[{'permission':'deny','topic':'a','action':'sub'}]} | not one of publish, subscribe, all
            {'acl':[{'permission':'deny','topic':'cmd/%c/#'}]}         | Write ${clientid}
            {'acl':[{'permission':'deny','topic':'dev-%u_in'}]}        | Write ${username}
            {'acl':[{'permission':'deny','topic':'cmd/%C'}]}           | ${clientid} and ${username}
            {'acl':[{'permission':'deny','topic':'a/{client_id}'}]}    | Write ${clientid}
            {'acl':[{'permission':'deny','topic':'a/{{userName}}'}]}   | Write ${username}
            {'acl':[{'permission':'deny','topic':'a/$clientid'}]}      | Write ${clientid}
            {'acl':[{'permission':'deny','topic':'a/<username>'}]}     | Write ${username}
            {'acl':[{'permission':'deny','topic':'a/${{clientid}}'}]}  | unknown placeholder
            {'acl':[{'permission':'deny','topic':'secret/*'}]}         | + for one level
            {'acl':[{'permission':'deny','topic':'secret/>'}]}         | + for one level
            {'acl':[{'permission':'deny','topic':'read a/#'}]}         | the topic filter alone
            {'acl':[{'permission':'deny','topic':'secret '}]}          | space
            {'acl':[{'permission':'deny','topic':'$q/a'}]}             | would never match
            {'acl':[{'permission':'deny','topic':'a','username':'dev*'}]}        | auth.acl.1.username
            {'acl':[{'permission':'deny','topic':'a','clientid':'^dev'}]}        | exact name
            {'acl':[{'permission':'deny','topic':'a','clientid':'${username}'}]} | exact name
            {'acl':[{'permission':'deny','topic':'a','username':'$all'}]}        | exact name
            {'acl':[{'permission':'deny','topic':'a','username':'ann '}]}        | exact name
            {'acl':[{'permission':'deny','topic':'a','clientid':''}]}            | exact name
            {'acl':[{'permission':'allow','topic':'a','username':''}]}           | would never match
            {'acl':[{'permission':'allow','topic':'a/#'}]}                       | no_match = deny
            {'acl':[{'permission':'allow','topic':'#'},{'permission':'deny','topic':'a/${clientid}'}]} | auth.acl.2: would never apply, since rule 1
            {'acl':[{'permission':'deny','topic':'a','ipaddr':'10.0.0.0/33'}]}   | not an address or a range
            {'acl':[{'permission':'deny','topic':'a','ipaddr':'localhost'}]}     | not an address or a range
            {'acl':[{'permission':'deny','topic':'a','ipaddr':[]}]}              | empty list
            {'acl':[{'permission':'deny','topic':'eq #','action':'publish'}]}    | would never match
            {'acl':[{'permission':'deny','topic':'a','queue':'q'}]}              | api_key: is required
            {'acl':[{'permission':'deny','api_key':'k','group':'g'}]}            | either a topic, or a queue
            {'acl':[{'permission':'deny','api_key':'k','topic':'${username}'}]}  | has a placeholder
            {'acl':[{'permission':'deny','api_key':'k','topic':'a','ipaddr':'::1'}]} | unknown field
            {'acl':{'permission':'deny'}}                              | must be a list of rules
            {'allow_anonymous':'maybe'}                                | not one of auto, true, false
            {'failed_logins':{'max':0}}                                | auth.failed_logins.max
            """)
    void aBadSettingIsRefusedByName(String json, String cause) {
        assertThatThrownBy(() -> Settings.auth(json, directory))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"humidity/%rh", "caf%c3%a9/#", "load/100%", "a/{7f3e}", "read/#", "$SYS/#", "a b/c"})
    void aTopicThatOnlyResemblesAnotherBrokersSyntaxIsTakenAsWritten(String topic) {
        use("allow", "{'permission':'deny','topic':'" + topic + "'}");

        assertThat(authenticator.rights("c", null, "192.0.2.1", null).mayPublish(topic.replace('#', 'x')))
                .isFalse();
    }

    @Test
    void aRuleThatAnEarlierOneCoversOnlyForSomeClientsOrActionsStands() {
        use(
                "allow",
                "{'permission':'allow','clientid':'ops','topic':'#'},{'permission':'allow','action':'publish','topic':'#'},"
                        + "{'permission':'allow','topic':'a/${clientid}'},{'permission':'deny','topic':'a/+'}");

        assertThat(authenticator.rights("c", null, "192.0.2.1", null).mayReceive("a/b"))
                .isFalse();
    }

    @Test
    void aUserNameInAnotherLetterCaseIsRefused() {
        UsersFile.add(directory.resolve("users.txt"), "ann", "secret".toCharArray());

        assertThatThrownBy(() -> use("allow", "{'permission':'deny','username':'Ann','topic':'a'}"))
                .hasMessageContainingAll("auth.acl.1.username", "\"ann\"");
    }

    @Test
    void aWordForEveryoneOrAListOfNamesIsRefusedUnlessItIsAUser() {
        String rule = "{'permission':'deny','username':'%s','topic':'a'}";
        for (String name : List.of("all", "Everyone", "ann, bob")) {
            assertThatThrownBy(() -> use("allow", rule.formatted(name)))
                    .hasMessageContainingAll("auth.acl.1.username", "* for anyone");
        }
        UsersFile.add(directory.resolve("users.txt"), "all", "secret".toCharArray());
        use("allow", rule.formatted("all"));
    }

    private record Rule(boolean allow, String action, String filter) {}

    /** The naive reading tries every topic, over names that include one which no filter mentions. */
    @Test
    void agreesWithANaiveReadingOfRandomRules() {
        List<String> topics = topicsUpTo(4);
        for (int seed = 0; seed < 400; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            boolean unmatched = random.nextBoolean();
            List<Rule> rules = Stream.generate(() -> new Rule(
                            random.nextBoolean(),
                            pick(random, "publish", "subscribe", "all"),
                            filter(random, "${clientid}")))
                    .limit(random.nextInt(7))
                    .toList();
            rules = withoutRefused(rules, unmatched, topics);
            Rights rights = authenticator.rights("b", null, "192.0.2.1", null);
            Set<String> readable = naivelyAllowed(topics, rules, "subscribe", unmatched);
            Set<String> writable = naivelyAllowed(topics, rules, "publish", unmatched);
            assertThat(topics)
                    .as("seed " + seed)
                    .allMatch(topic -> rights.mayReceive(topic) == readable.contains(topic)
                            && rights.mayPublish(topic) == writable.contains(topic));
            for (int i = 0; i < 10; i++) {
                TopicFilter filter = TopicFilter.parse(filter(random, "b"));
                List<String> matched = topics.stream().filter(filter::matches).toList();
                assertThat(rights.maySubscribe(filter))
                        .as("some of %s, seed %d", filter, seed)
                        .isEqualTo(matched.stream().anyMatch(readable::contains));
                assertThat(rights.mayReadAll(filter))
                        .as("all of %s, seed %d", filter, seed)
                        .isEqualTo(readable.containsAll(matched));
            }
        }
    }

    /** Applies the rules. Any that are refused as having no effect are taken out, which must change no answer. */
    private List<Rule> withoutRefused(List<Rule> rules, boolean unmatched, List<String> topics) {
        try {
            use(
                    unmatched ? "allow" : "deny",
                    rules.stream()
                            .map(rule -> "{'permission':'" + (rule.allow() ? "allow" : "deny") + "','action':'"
                                    + rule.action() + "','topic':'" + rule.filter() + "'}")
                            .collect(Collectors.joining(",")));
            return rules;
        } catch (Refusal refusal) {
            List<Rule> fewer = new ArrayList<>(rules);
            fewer.remove(
                    refusal.field().equals("auth.acl")
                            ? 0
                            : Integer.parseInt(refusal.field().substring("auth.acl.".length())) - 1);
            for (String action : List.of("publish", "subscribe")) {
                assertThat(naivelyAllowed(topics, fewer, action, unmatched)
                                .equals(naivelyAllowed(topics, rules, action, unmatched)))
                        .as("%s of %s", refusal.getMessage(), rules)
                        .isTrue();
            }
            return withoutRefused(fewer, unmatched, topics);
        }
    }

    private static Set<String> naivelyAllowed(List<String> topics, List<Rule> rules, String action, boolean unmatched) {
        Map<String, Boolean> decided = new HashMap<>();
        for (Rule rule : rules) {
            if (rule.action().equals(action) || rule.action().equals("all")) {
                topics.stream()
                        .filter(TopicFilter.parse(rule.filter().replace("${clientid}", "b"))::matches)
                        .forEach(topic -> decided.putIfAbsent(topic, rule.allow()));
            }
        }
        return topics.stream()
                .filter(topic -> decided.getOrDefault(topic, unmatched))
                .collect(Collectors.toSet());
    }

    private static List<String> topicsUpTo(int levels) {
        List<String> names = List.of("a", "b", "", "$s", "other");
        List<String> all = new ArrayList<>(names);
        List<String> last = names;
        for (int i = 1; i < levels; i++) {
            last = last.stream()
                    .flatMap(topic -> names.stream().map(name -> topic + "/" + name))
                    .toList();
            all.addAll(last);
        }
        all.remove("");
        return all;
    }

    private static String filter(SplittableRandom random, String ownName) {
        List<String> levels = new ArrayList<>();
        for (int i = random.nextInt(3); i > 0; i--) {
            levels.add(pick(random, "a", ownName, "+", "+", "", "$s"));
        }
        levels.add(pick(random, "a", ownName, "+", "#", "#"));
        return String.join("/", levels);
    }

    private static String pick(SplittableRandom random, String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private void use(String noMatch, String rules) {
        authenticator
                .prepare(Settings.auth("{'no_match':'" + noMatch + "','acl':[" + rules + "]}", directory))
                .apply();
    }
}
