package sluice.auth;

import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.bouncycastle.asn1.ASN1String;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.style.BCStyle;

/** The part of a client's certificate that names it. */
public enum CertificateField {
    DISABLED,
    CN,
    DN,
    MD5;

    /** Empty if the certificate has none, or has several common names. */
    public String of(X509Certificate certificate) {
        return switch (this) {
            case DISABLED -> "";
            case CN -> commonName(certificate);
            case DN -> certificate.getSubjectX500Principal().getName();
            case MD5 -> HexFormat.of().formatHex(PasswordHash.digest(HashAlgorithm.Function.MD5, encode(certificate)));
        };
    }

    private static String commonName(X509Certificate certificate) {
        List<String> names = Arrays.stream(X500Name.getInstance(
                                certificate.getSubjectX500Principal().getEncoded())
                        .getRDNs())
                .flatMap(part -> Arrays.stream(part.getTypesAndValues()))
                .filter(each -> each.getType().equals(BCStyle.CN))
                .map(each -> each.getValue() instanceof ASN1String text ? text.getString() : "")
                .toList();
        return names.size() == 1 ? names.get(0) : "";
    }

    /** In DER. */
    public static byte[] encode(X509Certificate certificate) {
        try {
            return certificate.getEncoded();
        } catch (CertificateEncodingException e) {
            throw new IllegalStateException(e);
        }
    }
}
