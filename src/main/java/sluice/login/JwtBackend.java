package sluice.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.crypto.factories.DefaultJWSVerifierFactory;
import com.nimbusds.jwt.SignedJWT;
import java.io.IOException;
import java.nio.file.Files;
import java.security.Key;
import java.text.ParseException;
import java.time.InstantSource;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.auth.Backend;
import sluice.auth.BackendSettings;
import sluice.auth.Login;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Units;
import sluice.sink.Result;

/** Admits the bearer of a signed token. One that its keys did not sign is passed on, and one whose claims fail is refused. */
final class JwtBackend implements Backend {
    private static final Logger LOG = LoggerFactory.getLogger(JwtBackend.class);
    private static final int MIN_SAFE_SECRET_BYTES = 32;
    /** The issuer's clock may be this far ahead. */
    private static final long SKEW_MS = 60_000;

    private enum From {
        USERNAME,
        PASSWORD
    }

    private enum OnMissing {
        IGNORE,
        DENY
    }

    private record Checks(
            From from, OnMissing onMissing, Map<String, Template> claims, String aclClaim, boolean disconnects) {}

    private record KeySettings(String target, String basis, Supplier<JwtKeys> opener) {}

    private final JwtKeys keys;
    private final Checks checks;
    private final InstantSource clock;

    private JwtBackend(JwtKeys keys, Checks checks, InstantSource clock) {
        this.keys = keys;
        this.checks = checks;
        this.clock = clock;
    }

    static BackendSettings parse(Fields in, Backends.Entry entry) {
        Checks checks = new Checks(
                in.choice("from", From.PASSWORD),
                in.choice("on_missing_jwt", OnMissing.IGNORE),
                claims(in),
                in.text("acl_claim_name", "acl"),
                in.bool("disconnect_after_expire", true));
        KeySettings keys = in.bool("use_jwks", false)
                ? jwks(in, entry)
                : switch (in.text("algorithm")) {
                    case "hmac-based" -> secret(in);
                    case "public-key" -> publicKey(in, entry);
                    default -> throw in.bad("algorithm", "must be hmac-based or public-key.");
                };
        String claims = in.raw("verify_claims").toString();
        return new BackendSettings(
                entry.key(),
                "jwt",
                keys.target(),
                keys.basis() + claims + checks.aclClaim(),
                Template.bindsName(claims),
                Backends.poolSize(in),
                entry.written(),
                () -> new JwtBackend(keys.opener().get(), checks, entry.clock()));
    }

    /** EMQX writes them as an object, or as a list of names and values. */
    private static Map<String, Template> claims(Fields owner) {
        Map<String, Template> claims = new HashMap<>();
        JsonNode written = owner.raw("verify_claims");
        if (written.isArray()) {
            for (int i = 0; i < written.size(); i++) {
                Fields in = new Fields(written.get(i), owner.pathOf("verify_claims") + "." + (i + 1));
                if (claims.put(in.text("name"), in.parsed("value", Template::new)) != null) {
                    throw in.bad("name", "is in the list twice.");
                }
                in.finish();
            }
        } else if (!written.equals(TextNode.valueOf(""))) { // how EMQX saves an empty list
            Fields in = owner.object("verify_claims");
            in.names().forEach(name -> claims.put(name, in.parsed(name, Template::new)));
        }
        return claims;
    }

    private static KeySettings secret(Fields in) {
        String text = Backends.secret(in, "secret");
        byte[] secret;
        try {
            secret = in.bool("secret_base64_encoded", false)
                    ? Base64.getDecoder().decode(text.strip().replace('-', '+').replace('_', '/'))
                    : text.getBytes(UTF_8);
        } catch (IllegalArgumentException e) {
            throw in.bad("secret", "is not base64, though secret_base64_encoded is true.");
        }
        if (secret.length == 0) {
            throw in.bad("secret", "is empty, so anyone could make a token.");
        }
        if (secret.length < MIN_SAFE_SECRET_BYTES) {
            LOG.warn(
                    "jwt_secret_short {} has under {} bytes, so it could be guessed from any token.",
                    in.pathOf("secret"),
                    MIN_SAFE_SECRET_BYTES);
        }
        return new KeySettings("jwt by HMAC", HexFormat.of().formatHex(secret), () -> JwtKeys.Fixed.ofSecret(secret));
    }

    private static KeySettings publicKey(Fields in, Backends.Entry entry) {
        JwtKeys.Fixed key = in.parsed("public_key", text -> {
            try {
                return JwtKeys.Fixed.ofPublicKey(
                        text.contains("-----BEGIN")
                                ? text
                                : Files.readString(entry.baseDir().resolve(text)));
            } catch (IOException e) {
                throw new IllegalArgumentException("must be PEM, or the path of a PEM file that can be read.", e);
            }
        });
        return new KeySettings(
                "jwt by public key", HexFormat.of().formatHex(key.key().getEncoded()), () -> key);
    }

    private static KeySettings jwks(Fields in, Backends.Entry entry) {
        WebService.Address address = WebService.Address.parse(in, "endpoint", entry.baseDir());
        Map<String, String> headers = new HashMap<>();
        WebService.headers(in).forEach((name, value) -> headers.put(name, value.text()));
        if (!Template.namesIn(address.path() + headers).isEmpty()) {
            throw in.bad(
                    "endpoint", "takes no placeholder, nor do its headers: the keys are the same for every client.");
        }
        long refreshMs = 1000 * in.integer("refresh_interval", 300, 10, 86_400);
        return new KeySettings(
                address.toString(), address + address.path(), () -> new JwksKeys(address, headers, refreshMs));
    }

    @Override
    public Answer ask(Login login) throws IOException {
        String text = checks.from() == From.USERNAME
                ? login.username()
                : new String(Objects.requireNonNullElse(login.password(), new byte[0]), UTF_8);
        if (text.isEmpty()) {
            return checks.onMissing() == OnMissing.DENY ? Answer.DENY : Answer.IGNORE;
        }
        SignedJWT token;
        try {
            token = SignedJWT.parse(text);
        } catch (ParseException | RuntimeException notAToken) {
            return Answer.IGNORE;
        }
        for (Key key : keys.keysFor(token.getHeader())) {
            if (isSignedBy(token, key)) {
                return judge(Json.read(token.getPayload().toBytes()), login);
            }
        }
        return Answer.IGNORE;
    }

    private static boolean isSignedBy(SignedJWT token, Key key) {
        try {
            return token.verify(new DefaultJWSVerifierFactory().createJWSVerifier(token.getHeader(), key));
        } catch (JOSEException notForThisKey) {
            return false;
        }
    }

    private Answer judge(JsonNode claims, Login login) {
        Fields in = new Fields(claims, "claims");
        long nowMs = clock.millis();
        long expiresAtMs = in.has("exp") ? timeMs(in, "exp") : Units.INFINITE;
        if (expiresAtMs <= nowMs
                || timeMs(in, "nbf") > nowMs
                || timeMs(in, "iat") > nowMs + SKEW_MS
                || !checks.claims().entrySet().stream()
                        .allMatch(
                                claim -> holds(claim.getKey(), claims.path(claim.getKey()), claim.getValue(), login))) {
            return Answer.DENY;
        }
        JsonNode acl = claims.path(checks.aclClaim());
        // A token's own rules end with it, so its client cannot stay.
        boolean ends = checks.disconnects() || acl.isContainerNode();
        return new Answer(
                Result.ALLOW,
                null,
                Backends.isTrue(claims.path("is_superuser").asText()),
                acl,
                ends ? expiresAtMs : Units.INFINITE);
    }

    private static long timeMs(Fields claims, String name) {
        return (long) (1000 * claims.number(name, 0, 0, 1e15));
    }

    /** An audience may be a list, of which one item must match. */
    private static boolean holds(String name, JsonNode claim, Template expected, Login login) {
        String wanted = expected.fill(login, value -> value);
        return !wanted.isEmpty()
                && (name.equals("aud") && claim.isArray() ? claim.valueStream() : Stream.of(claim))
                        .anyMatch(value -> value.isValueNode()
                                && !value.isNull()
                                && value.asText().equals(wanted));
    }

    @Override
    public String check() throws IOException {
        return keys.check();
    }

    @Override
    public void close() {
        keys.close();
    }
}
