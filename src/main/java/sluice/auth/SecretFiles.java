package sluice.auth;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Small text files that only their owner may read. */
final class SecretFiles {
    private static final long MAX_BYTES = 32 << 20;

    private SecretFiles() {}

    /** Its text; null if there is no such file. */
    static @Nullable String read(Path file) {
        try {
            if (Files.size(file) > MAX_BYTES) {
                throw new IOException("it is larger than 32MB");
            }
            return Files.readString(file);
        } catch (NoSuchFileException e) {
            return null;
        } catch (IOException e) {
            throw failure("read", file, e);
        }
    }

    /** Without a byte order mark, line ends or surrounding space. */
    static List<String> lines(String text) {
        return (text.startsWith("\uFEFF") ? text.substring(1) : text)
                .lines()
                .map(String::strip)
                .toList();
    }

    static boolean isEntry(String line) {
        return !line.isEmpty() && !line.startsWith("#");
    }

    /** Replaces the file in one step, so that a reader or a crash sees the old text or the new. */
    static void write(Path file, List<String> lines) {
        try {
            Path target = Files.exists(file) ? file.toRealPath() : file.toAbsolutePath();
            Path directory = Files.createDirectories(requireNonNull(target.getParent()));
            Path draft = Files.createTempFile(directory, ".sluice", ".tmp"); // made with mode 0600
            try {
                Files.write(draft, lines);
                if (Files.size(draft) > MAX_BYTES) {
                    throw new IOException("it would be larger than 32MB");
                }
                try (FileChannel written = FileChannel.open(draft, StandardOpenOption.WRITE)) {
                    written.force(true);
                }
                Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(draft);
            }
        } catch (IOException e) {
            throw failure("write", file, e);
        }
    }

    static Refusal failure(String verb, Path file, IOException e) {
        String cause = e.getMessage();
        if (e instanceof AccessDeniedException) {
            cause = "permission denied";
        } else if (e instanceof CharacterCodingException) {
            cause = "it is not UTF-8 text";
        }
        return Refusal.badRequest("Cannot " + verb + " " + Text.quote(file.toString()) + ": " + cause + ".");
    }
}
