package sluice.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sluice.auth.CertificateField;
import sluice.auth.Login;
import sluice.setting.Text;

/** Text with placeholders for what a client presents. Each user of one binds or encodes the values in its own way. */
record Template(String text) {
    static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{([^}]*)}");
    private static final List<String> NAMES =
            List.of("username", "clientid", "password", "peerhost", "cert_common_name", "cert_subject");

    Template {
        for (String name : namesIn(text)) {
            if (!NAMES.contains(name)) {
                throw new IllegalArgumentException("has the unknown placeholder " + Text.quote(name) + ". There are: "
                        + String.join(", ", NAMES) + ".");
            }
        }
    }

    static List<String> namesIn(String text) {
        return PLACEHOLDER.matcher(text).results().map(found -> found.group(1)).toList();
    }

    /** A user name is proved only if the authenticator was shown it, be it as the client id. */
    static Predicate<Login> bindsName(String text) {
        List<String> names = namesIn(text);
        return login -> names.contains("username")
                || (names.contains("clientid") && login.clientId().equals(login.username()));
    }

    String fill(Login login, UnaryOperator<String> encode) {
        return PLACEHOLDER
                .matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(encode.apply(value(found.group(1), login))));
    }

    /** Empty if the client has none. */
    static String value(String name, Login login) {
        X509Certificate certificate = login.certificate();
        return switch (name) {
            case "username" -> login.username();
            case "clientid" -> login.clientId();
            case "peerhost" -> login.host();
            case "password" -> passwordOf(login);
            case "cert_common_name" -> certificate == null ? "" : CertificateField.CN.of(certificate);
            case "cert_subject" -> certificate == null ? "" : CertificateField.DN.of(certificate);
            default -> throw new IllegalStateException(name);
        };
    }

    private static String passwordOf(Login login) {
        byte[] bytes = Objects.requireNonNullElse(login.password(), new byte[0]);
        String text = new String(bytes, UTF_8);
        if (!Arrays.equals(text.getBytes(UTF_8), bytes) || text.indexOf('\0') >= 0) {
            throw new IllegalArgumentException("its password is not text.");
        }
        return text;
    }

    @Override
    public String toString() {
        return "Template[hidden]";
    }
}
