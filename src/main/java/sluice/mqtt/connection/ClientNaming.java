package sluice.mqtt.connection;

import java.security.cert.X509Certificate;
import org.jspecify.annotations.Nullable;
import sluice.auth.CertificateField;
import sluice.mqtt.wire.Packet;
import sluice.mqtt.wire.Reason;
import sluice.mqtt.wire.Violation;
import sluice.setting.Fields;

/** The keys of the {@code mqtt} block that replace the user name or the client id that a client sends. */
public record ClientNaming(CertificateField usernameFrom, CertificateField clientIdFrom, boolean usernameAsClientId) {
    static ClientNaming parse(Fields in) {
        return new ClientNaming(
                in.choice("peer_cert_as_username", CertificateField.DISABLED),
                in.choice("peer_cert_as_clientid", CertificateField.DISABLED),
                in.bool("use_username_as_clientid", false));
    }

    public boolean certificateIsUsername() {
        return usernameFrom != CertificateField.DISABLED;
    }

    /** @throws Violation if a name that must be used is missing */
    Packet.Connect rename(Packet.Connect sent, @Nullable X509Certificate certificate) {
        String username =
                certificate != null && certificateIsUsername() ? nameIn(certificate, usernameFrom) : sent.username();
        String clientId = sent.clientId();
        if (certificate != null && clientIdFrom != CertificateField.DISABLED) {
            clientId = nameIn(certificate, clientIdFrom);
        } else if (usernameAsClientId && username != null) {
            if (username.isEmpty()) {
                throw new Violation(
                        Reason.CLIENT_IDENTIFIER_NOT_VALID, "The user name is the client id here, and it is empty.");
            }
            clientId = username;
        }
        return new Packet.Connect(
                sent.level(),
                clientId,
                sent.cleanStart(),
                sent.keepAliveSeconds(),
                username,
                sent.password(),
                sent.will(),
                sent.properties());
    }

    private static String nameIn(X509Certificate certificate, CertificateField field) {
        String name = field.of(certificate);
        if (name.isEmpty() || name.chars().anyMatch(Character::isISOControl)) {
            throw new Violation(
                    Reason.NOT_AUTHORIZED,
                    "The certificate must have one printable " + Fields.word(field) + ", which names the client.");
        }
        return name;
    }
}
