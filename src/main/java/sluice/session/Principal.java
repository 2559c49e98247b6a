package sluice.session;

import java.util.function.UnaryOperator;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/**
 * What an authenticator or a certificate granted a client. It is stored with the session, so it holds for a will that
 * comes due after a restart or on another node.
 *
 * @param source stands for the authenticator that granted it, as that was configured
 * @param nameProved whether the login was bound to the user name, and not only to the client id or a token
 * @param acl its own access rules as JSON, which come before the server's; empty for none
 * @param expiresAtMs when its connection must end; {@link Units#INFINITE} for never
 */
public record Principal(String source, boolean nameProved, boolean superuser, String acl, long expiresAtMs) {
    public void write(ByteWriter out) {
        out.putText(source)
                .putByte(nameProved ? 1 : 0)
                .putByte(superuser ? 1 : 0)
                .putText(acl)
                .putVar(expiresAtMs);
    }

    /** @param shared gives one instance of a text that many sessions have in common */
    public static Principal read(ByteReader in, UnaryOperator<String> shared) {
        return new Principal(
                shared.apply(in.getText()),
                in.getByte() == 1,
                in.getByte() == 1,
                shared.apply(in.getText()),
                in.getVar());
    }
}
