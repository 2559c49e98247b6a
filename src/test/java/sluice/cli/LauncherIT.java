package sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The script bin/sluice, with the jar that has been packaged. */
class LauncherIT {
    private static final String VERSION = "sluice \\S+\n";

    @TempDir
    Path directory;

    private String version(Path cache, String javaOptions) throws Exception {
        ProcessBuilder builder = new ProcessBuilder("bin/sluice", "--version").redirectErrorStream(true);
        builder.environment().remove("JAVA_TOOL_OPTIONS");
        builder.environment().put("XDG_CACHE_HOME", cache.toString());
        builder.environment().put("JAVA_OPTS", javaOptions);
        Process command = builder.start();
        String output = new String(command.getInputStream().readAllBytes(), UTF_8);
        assertThat(command.waitFor()).as(output).isZero();
        return output;
    }

    private static List<Path> archivesIn(Path cache) throws IOException {
        try (Stream<Path> files = Files.walk(cache)) {
            return files.filter(file -> file.endsWith("classes.jsa")).toList();
        }
    }

    @Test
    void laterCommandsStartFromAClassArchiveAndDoWithoutOneThatIsDamaged() throws Exception {
        Path cache = Files.createDirectory(directory.resolve("my cache"));
        assertThat(version(cache, "")).matches(VERSION);
        Path archive = await().atMost(Duration.ofMinutes(2))
                .ignoreExceptions()
                .until(() -> archivesIn(cache), found -> !found.isEmpty())
                .get(0);

        assertThat(version(cache, "-Xlog:class+load")).contains("sluice.cli.Main source: shared objects file");

        Files.delete(archive);
        Files.writeString(archive, "cut short");
        assertThat(version(cache, "")).matches(VERSION);

        // As a job leaves it that was cut short.
        Files.delete(archive);
        Files.setLastModifiedTime(archive.getParent(), FileTime.fromMillis(0));
        version(cache, "");
        await().atMost(Duration.ofMinutes(2)).until(() -> Files.exists(archive));
    }

    @Test
    void aCacheThatCannotBeWrittenIsPassedOver() throws Exception {
        assertThat(version(Files.createFile(directory.resolve("not a folder")), ""))
                .matches(VERSION);
    }
}
