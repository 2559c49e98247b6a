package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UsersFileTest {
    private final Path file;

    UsersFileTest(@TempDir Path directory) {
        this.file = directory.resolve("etc/users.txt");
    }

    @Test
    void usersAreKeptSaltedInAPrivateFile() throws IOException {
        assertThat(UsersFile.names(file)).isEmpty();
        UsersFile.add(file, "site:bob", "same-secret".toCharArray());
        UsersFile.add(file, "ann", "same-secret".toCharArray());
        assertThat(UsersFile.names(file)).containsExactly("ann", "site:bob");
        assertThat(UsersFile.read(file).values().stream().map(User::hash)).doesNotHaveDuplicates();
        assertThat(Files.readString(file)).doesNotContain("same-secret");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        assertThat(UsersFile.remove(file, "site")).isFalse();
        assertThat(UsersFile.remove(file, "site:bob")).isTrue();
        assertThat(UsersFile.names(file)).containsExactly("ann");
    }

    @Test
    void aFileEditedOnWindowsStillWorksAndKeepsItsComments() throws IOException {
        UsersFile.add(file, "ann", "secret".toCharArray());
        Files.writeString(file, "\uFEFF" + Files.readString(file).replace("\n", " \r\n\r\n# the gateways\r\n"));
        UsersFile.add(file, "bob", "secret".toCharArray());
        assertThat(UsersFile.names(file)).containsExactly("ann", "bob");
        assertThat(Files.readString(file)).contains("# the gateways");
    }

    /** The key was made by Python's hashlib.pbkdf2_hmac. */
    @Test
    void aHashFromAnotherToolIsAccepted() {
        PasswordHash hash = requireNonNull(
                PasswordHash.parse(
                        "pbkdf2-sha256$1000$000102030405060708090a0b0c0d0e0f$fc2b36909f3132a01f89a273b18754aebc59448b19176b538d73d3a4456ebca6"));
        assertThat(hash.matches("sécret".getBytes(UTF_8))).isTrue();
    }

    @Test
    void aMalformedLineIsNamedButNotShown() throws IOException {
        UsersFile.add(file, "ann", "secret".toCharArray());
        Files.writeString(file, "bob:hunter2\n", StandardOpenOption.APPEND);
        assertThatThrownBy(() -> UsersFile.names(file))
                .hasMessageContaining("users.txt, line 2")
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "*", "#ann", " ann", "a\nb", "\uFEFFann"})
    void aNameThatWouldNotReadBackIsRefused(String name) {
        assertThatThrownBy(() -> UsersFile.add(file, name, "secret".toCharArray()))
                .hasMessageContaining("cannot be a user name");
        assertThat(file).doesNotExist();
    }

    @Test
    void anEmptyPasswordIsRefused() {
        assertThatThrownBy(() -> UsersFile.add(file, "ann", new char[0])).hasMessageContaining("A password must have");
    }
}
