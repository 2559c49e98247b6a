package sluice.auth;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.setting.Refusal;

class ApiKeysTest {
    @Test
    void readsEmqxBootstrapFormat() {
        ApiKeys keys = ApiKeys.parse(
                "\uFEFF\r\n\r\n a:s1 \r\nv:s2:Viewer:connections, audit\nn:s3:publisher\nc:s4:consumer:\n#off:s5");
        assertThat(keys.authenticate("a", "s1")).isEqualTo(new ApiKey("a", Role.ADMINISTRATOR, null));
        assertThat(keys.authenticate("v", "s2"))
                .isEqualTo(new ApiKey("v", Role.VIEWER, Set.of("connections", "audit")));
        assertThat(keys.authenticate("n", "s3")).isEqualTo(new ApiKey("n", Role.PUBLISHER, null));
        assertThat(Stream.of("a", "v", "n", "c")
                        .filter(name -> requireNonNull(keys.find(name)).hasScope("publish")))
                .containsExactly("a", "n");
        assertThat(keys.authenticate("a", "s2")).isNull();
        assertThat(keys.authenticate("#off", "s5")).isNull();
        assertThat(keys.authenticate("nobody", "")).isNull();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "hunter2",
                "key:",
                ":hunter2",
                "key:hunter2:boss",
                "key:x:hunter2",
                "key:hunter2:viewer:a:b",
                "good:hunter2",
                "key:hunter2:ns:plant::viewer",
                "key:hunter2:viewer:audit,conections",
                "key:hunter2:viewer:gateways",
                "key:hunter2 # for the night shift"
            })
    void aMalformedLineIsNamedButNotShown(String line, @TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("keys.txt"), "good:one\n" + line);
        assertThatThrownBy(() -> ApiKeys.load(file, directory))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("keys.txt, line 2")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aKeyIsGeneratedOnceAndKeptPrivate(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("data/api_key.txt");
        ApiKeys first = ApiKeys.load(null, directory.resolve("data"));
        assertThat(Files.readString(file)).matches("admin:[0-9a-f]{48}\n");
        String secret = Files.readString(file).strip().substring("admin:".length());
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        assertThat(first.authenticate("admin", secret)).isNotNull();
        assertThat(ApiKeys.load(null, directory.resolve("data")).authenticate("admin", secret))
                .isNotNull();
        assertThat(ApiKeys.load(null, directory.resolve("other")).authenticate("admin", secret))
                .isNull();
    }

    @Test
    void aReloadChangesNothingUntilItIsApplied(@TempDir Path directory) throws IOException {
        ApiKeys keys = ApiKeys.parse("old:secret");
        assertThatThrownBy(() -> keys.prepare(directory.resolve("keys.txt"), directory, KeyRules.NONE))
                .hasMessageContaining("there is no file");
        Update update =
                keys.prepare(Files.writeString(directory.resolve("keys.txt"), "new:secret"), directory, KeyRules.NONE);
        assertThat(Stream.of("old", "new").filter(name -> keys.find(name) != null))
                .containsExactly("old");
        update.apply();
        assertThat(Stream.of("old", "new").filter(name -> keys.find(name) != null))
                .containsExactly("new");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\uFEFF\r\n", "# ops:secret"})
    void aFileWithNoKeyIsRefused(String text, @TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve(ApiKeys.GENERATED_FILE), text);

        assertThatThrownBy(() -> ApiKeys.load(file, directory)).hasMessageContaining("holds no API key");
        assertThatThrownBy(() -> ApiKeys.parse("old:secret").prepare(null, directory, KeyRules.NONE))
                .hasMessageContaining("holds no API key");
    }

    @ParameterizedTest
    @ValueSource(strings = {"v:secret:viewer", "a:secret:administrator:connections"})
    void aReloadMustLeaveAKeyThatCanReload(String text, @TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("keys.txt"), text);

        assertThatThrownBy(() -> ApiKeys.parse("old:secret").prepare(file, directory, KeyRules.NONE))
                .hasMessageContaining("no key could reload");
    }
}
