package sluice.login;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.auth.Authenticator.Verdict.ACCEPTED;
import static sluice.auth.Authenticator.Verdict.BAD_CREDENTIALS;
import static sluice.auth.Authenticator.Verdict.TOO_MANY_FAILURES;

import java.nio.file.Files;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.auth.Rights;
import sluice.auth.UsersFile;

class JwtLoginTest extends LoginScenario {
    private void useHmac(String more) {
        use("auth.no_match = deny, auth.acl = [{permission = allow, topic = \"u/${username}\"}]\n"
                + "authentication = [{mechanism = jwt, algorithm = hmac-based, secret = short\n" + more + "}]");
    }

    private static String token(String claims) {
        return Tokens.hmac("short", claims);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'sub':'c','aud':'iot'}                  | true
            {'sub':'c','aud':['web','iot']}          | true
            {'sub':'c','aud':'iot','exp':1000.5}     | true
            {'sub':'c','aud':'iot','exp':'1001'}     | true
            {'sub':'c','aud':'iot','exp':1000}       | false
            {'sub':'c','aud':'iot','exp':'never'}    | false
            {'sub':'c','aud':'iot','nbf':1001}       | false
            {'sub':'c','aud':'iot','iat':2000}       | false
            {'sub':'other','aud':'iot'}              | false
            {'sub':['c'],'aud':'iot'}                | false
            {'sub':'c'}                              | false
            {'sub':'c','aud':'iot','acl':'all'}      | false
            {'sub':'c','aud':'iot','acl':[{'permission':'allow','action':'all','topic':'a','zone':'x'}]} | false
            """)
    void theClaimsMustHold(String claims, boolean admitted) {
        useHmac("verify_claims = [{name = sub, value = \"${clientid}\"}, {name = aud, value = iot}]");
        assertThat(login("", token(claims))).isEqualTo(admitted ? ACCEPTED : BAD_CREDENTIALS);
        assertThat(status().error()).isNull();
    }

    @ParameterizedTest
    @CsvSource({"******", "file:///run/secrets/jwt"})
    void whatEmqxWritesInPlaceOfASecretIsNotTakenForOne(String written) {
        assertThatThrownBy(() -> use(
                        "authentication = [{mechanism = jwt, algorithm = hmac-based, secret = \"" + written + "\"}]"))
                .hasMessageContaining("not the secret itself");
    }

    @Test
    void onlyTheConfiguredKeyAndKindOfAlgorithmCount() throws Exception {
        useHmac("");
        assertThat(login("", Tokens.hmac(512, "short".getBytes(UTF_8), "{}"))).isEqualTo(ACCEPTED);
        assertThat(login("", Tokens.hmac("other", "{}"))).isEqualTo(BAD_CREDENTIALS);
        assertThat(login("", Tokens.unsigned("{'alg':'none'}", "{}") + ".")).isEqualTo(BAD_CREDENTIALS);
        assertThat(login("", "not.a.token")).isEqualTo(BAD_CREDENTIALS);

        for (String kind : List.of("RSA", "EC")) {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(kind);
            generator.initialize(kind.equals("RSA") ? 2048 : 256);
            KeyPair pair = generator.generateKeyPair();
            String pem = "-----BEGIN PUBLIC KEY-----\n"
                    + Base64.getMimeEncoder().encodeToString(pair.getPublic().getEncoded())
                    + "\n-----END PUBLIC KEY-----\n";
            Files.writeString(directory.resolve("key.pem"), pem);
            use("authentication = [{mechanism = jwt, algorithm = public-key, public_key = key.pem}]");
            assertThat(login("", Tokens.signed(pair.getPrivate(), "any"))).isEqualTo(ACCEPTED);
            assertThat(login("", Tokens.signed(generator.generateKeyPair().getPrivate(), "any")))
                    .isEqualTo(BAD_CREDENTIALS);
            assertThat(login("", Tokens.hmac(pem, "{}"))).isEqualTo(BAD_CREDENTIALS);
            assertThat(login("", Tokens.hmac(256, pair.getPublic().getEncoded(), "{}")))
                    .isEqualTo(BAD_CREDENTIALS);
        }
    }

    @Test
    void aNameIsProvedOnlyByAClaimThatIsCheckedAgainstIt() {
        useHmac("");
        assertThat(rights("ann", token("{}")).mayPublish("u/ann")).isFalse();
        useHmac("verify_claims.sub = \"${username}\"");
        assertThat(rights("ann", token("{'sub':'ann'}")).mayPublish("u/ann")).isTrue();
    }

    @Test
    void aTokensRulesComeBeforeTheServers() {
        useHmac("verify_claims.sub = \"${username}\"");
        Rights listed = rights("ann", token("""
                {'sub':'ann','acl':[{'permission':'deny','action':'publish','topic':'t/c/x','retain':true},
                {'permission':'allow','action':'all','topic':'t/${clientid}/#','qos':[0,1,2]},
                {'permission':'allow','action':'all','topic':'q','qos':[1]}]}"""));
        assertThat(Stream.of("t/c/1", "t/c/x", "t/d/1", "q", "u/ann").filter(listed::mayPublish))
                .containsExactly("t/c/1", "u/ann");

        Rights older = rights("ann", token("{'sub':'ann','acl':{'pub':['a'],'sub':['b']}}"));
        assertThat(Stream.of("a", "b", "u/ann").filter(older::mayPublish)).containsExactly("a");
        assertThat(older.mayReceive("b")).isTrue();
        assertThat(rights("ann", token("{'sub':'ann','is_superuser':true}")).mayPublish("any"))
                .isTrue();
    }

    @Test
    void theUsersFileDecidesFirstAndAnUnknownClientIsPassedOn() {
        String password = UsersFile.addGenerated(directory.resolve("users.txt"), "ann");
        useHmac("}, {mechanism = jwt, algorithm = hmac-based, secret = bmV4dA, secret_base64_encoded = true");
        assertThat(login("ann", password)).isEqualTo(ACCEPTED);
        assertThat(login("ann", token("{}"))).isEqualTo(BAD_CREDENTIALS);
        assertThat(login("bob", Tokens.hmac("next", "{}"))).isEqualTo(ACCEPTED);
    }

    @Test
    void guessesAreLimited() {
        use("auth.failed_logins.max = 2, authentication = [{mechanism = jwt, algorithm = hmac-based, secret = short}]");
        assertThat(Stream.of("a", "b", token("{}")).map(guess -> login("ann", guess)))
                .containsExactly(BAD_CREDENTIALS, BAD_CREDENTIALS, TOO_MANY_FAILURES);
    }

    @Test
    void aReloadEndsLoginsOnlyIfTheirBasisHasChanged() {
        useHmac("");
        Rights rights = rights("", token("{'is_superuser':true}"));
        useHmac("pool_size = 2");
        assertThat(rights.stillAdmitted(true)).isTrue();
        useHmac("secret = rotated");
        assertThat(rights.stillAdmitted(true)).isFalse();
        assertThat(rights.mayPublish("a")).isFalse();
        assertThatThrownBy(() -> useHmac("enable = false")).hasMessageContaining("would let anonymous clients in");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            mechanism = scram                                                          | must be password_based or jwt
            mechanism = password_based, backend = redis                                | must be mysql, postgresql or http
            mechanism = password_based, backend = built_in_database                    | sluice user import
            JWT, precondition = "str_eq(listener, 'a')"                                | precondition: is not supported
            JWT, secret = ""                                                           | anyone could make a token
            JWT, verify_claims.sub = "${zone}"                                         | unknown placeholder "zone"
            JWT, verify_clams.sub = a                                                  | Did you mean "verify_claims"
            JWT, algorithm = none                                                      | hmac-based or public-key
            JWT, algorithm = public-key, public_key = hunter2                          | must be PEM
            HTTP, url = "http://ann:hunter2@127.0.0.1/"                                | Put credentials in headers
            HTTP, url = "http://${username}/"                                          | no placeholder in its host
            HTTP, ssl.enable = true                                                    | does not start with https
            HTTP, oauth2.enable = true                                                 | oauth2: unknown field
            SQL, query = "SELECT password_hash FROM t WHERE u = 'd-${username}'"       | CONCAT
            SQL, query = "SELECT 1", password_hash_algorithm.name = crc32              | is not one of
            """)
    void whatCannotBeHonouredIsAnError(String entry, String problem) {
        String written = entry.replace("JWT", "mechanism = jwt, algorithm = hmac-based, secret = hunter2")
                .replace("HTTP", "mechanism = password_based, backend = http, url = \"http://127.0.0.1/\"")
                .replace("SQL", "mechanism = password_based, backend = mysql, server = \"127.0.0.1\", database = iot");
        assertThatThrownBy(() -> settings("authentication = [{" + written + "}]"))
                .hasMessageContainingAll("authentication.1.", problem)
                .hasMessageNotContaining("hunter2");
    }
}
