package sluice.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcePEMDecryptorProviderBuilder;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.bouncycastle.util.io.pem.PemObject;
import org.jspecify.annotations.Nullable;
import sluice.setting.Text;

/** Reads certificates and keys. What would fail every handshake is an {@link IllegalArgumentException} with the cause. */
public final class PemFiles {
    /** A certificate chain, and the means to prove that it is ours. */
    record KeyMaterial(KeyManagerFactory keys, List<X509Certificate> chain) {}

    private PemFiles() {}

    static KeyMaterial identity(TlsOptions options) {
        Path certfile = requireNonNull(options.certfile());
        Path keyfile = requireNonNull(options.keyfile());
        return load(Text.quote(certfile.toString()) + " and " + Text.quote(keyfile.toString()), () -> {
            List<X509Certificate> chain = chainIn(certfile);
            PrivateKey key = new JcaPEMKeyConverter().getPrivateKey(keyIn(keyfile, options.password()));
            if (!isPair(key, chain.get(0))) {
                throw new InvalidKeyException("the key is another certificate's.");
            }
            KeyStore store = emptyStore();
            store.setKeyEntry("key", key, new char[0], chain.toArray(Certificate[]::new));
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(store, new char[0]);
            return new KeyMaterial(keys, chain);
        });
    }

    public static TrustManagerFactory authorities(Path cacertfile) {
        return load("the cacertfile", () -> {
            KeyStore store = emptyStore();
            try (InputStream in = Files.newInputStream(cacertfile)) {
                for (Certificate certificate :
                        CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                    store.setCertificateEntry("ca-" + store.size(), certificate);
                }
            }
            if (store.size() == 0) {
                throw new CertificateException("No certificate data found");
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(store);
            return factory;
        });
    }

    private static List<X509Certificate> chainIn(Path file) throws IOException, CertificateException {
        List<X509Certificate> chain = new ArrayList<>();
        for (Object block : blocksIn(file)) {
            if (block instanceof X509CertificateHolder certificate) {
                chain.add(new JcaX509CertificateConverter().getCertificate(certificate));
            }
        }
        if (chain.isEmpty()) {
            throw new CertificateException("the certfile holds no certificate.");
        }
        return List.copyOf(chain);
    }

    private static PrivateKeyInfo keyIn(Path file, @Nullable String password) throws IOException, InvalidKeyException {
        for (Object block : blocksIn(file)) {
            if (block instanceof PrivateKeyInfo key) {
                return key;
            } else if (block instanceof PEMKeyPair pair) {
                return pair.getPrivateKeyInfo();
            } else if (block instanceof PKCS8EncryptedPrivateKeyInfo || block instanceof PEMEncryptedKeyPair) {
                return decrypted(block, password);
            }
        }
        throw new InvalidKeyException("the keyfile holds no private key.");
    }

    private static PrivateKeyInfo decrypted(Object key, @Nullable String password) throws InvalidKeyException {
        if (password == null) {
            throw new InvalidKeyException("the key is encrypted. Set its password.");
        }
        BouncyCastleProvider ciphers = new BouncyCastleProvider();
        try {
            return key instanceof PEMEncryptedKeyPair pair
                    ? pair.decryptKeyPair(new JcePEMDecryptorProviderBuilder()
                                    .setProvider(ciphers)
                                    .build(password.toCharArray()))
                            .getPrivateKeyInfo()
                    : ((PKCS8EncryptedPrivateKeyInfo) key)
                            .decryptPrivateKeyInfo(new JcePKCSPBEInputDecryptorProviderBuilder()
                                    .setProvider(ciphers)
                                    .build(password.toCharArray()));
        } catch (IOException | PKCSException e) {
            throw new InvalidKeyException("the password does not open the key.", e);
        }
    }

    /** A file may hold other blocks too, such as DH parameters, which the parser would refuse. */
    private static List<Object> blocksIn(Path file) throws IOException {
        try (PEMParser parser = new PEMParser(Files.newBufferedReader(file, ISO_8859_1)) {
            @Override
            public @Nullable PemObject readPemObject() throws IOException {
                PemObject block = super.readPemObject();
                return block == null || getSupportedTypes().contains(block.getType()) ? block : readPemObject();
            }
        }) {
            List<Object> blocks = new ArrayList<>();
            for (Object block = parser.readObject(); block != null; block = parser.readObject()) {
                blocks.add(block);
            }
            return blocks;
        }
    }

    private static boolean isPair(PrivateKey key, X509Certificate certificate) throws GeneralSecurityException {

        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    case "EdDSA" -> "EdDSA";
                    default -> throw new InvalidKeyException("the key is not RSA, EC or EdDSA.");
                });
        signature.initSign(key);
        signature.update(certificate.getEncoded());
        byte[] signed = signature.sign();
        try {
            signature.initVerify(certificate.getPublicKey());
            signature.update(certificate.getEncoded());
            return signature.verify(signed);
        } catch (InvalidKeyException | SignatureException ofAnotherKind) {
            return false;
        }
    }

    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        return store;
    }

    private static <T> T load(String what, Callable<T> loader) {
        try {
            return loader.call();
        } catch (Exception e) {
            throw new IllegalArgumentException("cannot use " + what + " as PEM: " + e.getMessage(), e);
        }
    }
}
