package sluice.auth;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** The file of MQTT users: {@code name:hash} a line. Every method throws a {@link Refusal} that names the cause. */
public final class UsersFile {
    private static final int MAX_NAME_CHARS = 256;
    private static final int MAX_PASSWORD_CHARS = 1024;

    private UsersFile() {}

    /** Adds the user, or gives an existing one a new password. */
    public static void add(Path file, String name, char[] password) {
        checkName(name);
        checkPassword(password);
        setPassword(file, name, PasswordHash.of(password));
    }

    /** As {@link #add}, with a random password, which it returns. */
    public static String addGenerated(Path file, String name) {
        checkName(name);
        String password = newPassword();
        setPassword(file, name, PasswordHash.ofRandom(password));
        return password;
    }

    private static void setPassword(Path file, String name, PasswordHash hash) {
        User before = parse(file, linesOf(file), Set.of(name)).get(name);
        putAll(file, Map.of(name, new User(hash, before != null && before.superuser())));
    }

    /**
     * Adds or replaces these users in one step.
     *
     * @return how many were there already
     */
    public static int putAll(Path file, Map<String, User> users) {
        users.keySet().forEach(UsersFile::checkName);
        return replace(
                file,
                users.keySet(),
                users.entrySet().stream()
                        .map(user -> user.getKey() + ":" + user.getValue().stored())
                        .toList());
    }

    /** 128 random bits, in hex so that any shell, URL or firmware takes it. */
    static String newPassword() {
        return HexFormat.of().formatHex(Digests.randomBytes(16));
    }

    static void checkName(String name) {
        if (name.length() > MAX_NAME_CHARS
                || !SecretFiles.isEntry(name)
                || name.equals("*")
                || !SecretFiles.lines(name).equals(List.of(name))
                || name.chars().anyMatch(Character::isISOControl)) {
            throw Refusal.badRequest(
                    Text.quote(name) + " cannot be a user name. Use 1 to " + MAX_NAME_CHARS
                            + " characters, with no control character, no space at either end and no # in front; * means anyone.");
        }
    }

    static void checkPassword(char[] password) {
        if (password.length == 0
                || password.length > MAX_PASSWORD_CHARS
                || IntStream.range(0, password.length).anyMatch(i -> password[i] == 0)) {
            throw Refusal.badRequest(
                    "A password must have 1 to " + MAX_PASSWORD_CHARS + " characters, none of them NUL.");
        }
    }

    /** @return whether there was such a user */
    public static boolean remove(Path file, String name) {
        return parse(file, linesOf(file), Set.of(name)).containsKey(name) && replace(file, Set.of(name), List.of()) > 0;
    }

    /** In alphabetical order. */
    public static List<String> names(Path file) {
        return read(file).keySet().stream().sorted().toList();
    }

    /** A missing file holds no users. */
    public static Map<String, User> read(Path file) {
        return parse(file, linesOf(file), Set.of());
    }

    /** @param replaced users who may have several lines, since they are all about to go */
    private static Map<String, User> parse(Path file, List<String> lines, Set<String> replaced) {
        Map<String, User> users = new HashMap<>();
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i);
            if (SecretFiles.isEntry(line)) {
                User user = User.parse(line.substring(line.lastIndexOf(':') + 1));
                if (user == null || nameIn(line).isEmpty()) {
                    throw Refusal.badRequest(file + ", line " + (i + 1)
                            + ": not a user name and a password hash. Delete the line, then run: sluice user add NAME");
                }
                if (users.put(nameIn(line), user) != null && !replaced.contains(nameIn(line))) {
                    throw Refusal.badRequest(file + ", line " + (i + 1) + ": the user " + Text.quote(nameIn(line))
                            + " is on an earlier line too, and can have only one password. Delete one of the lines.");
                }
            }
        }
        return Collections.unmodifiableMap(users);
    }

    /** Under a lock, so that commands run side by side do not lose each other's users. */
    private static synchronized int replace(Path file, Set<String> names, List<String> entries) {
        Path lockFile = file.toAbsolutePath().resolveSibling("." + file.getFileName() + ".lock");
        try {
            Files.createDirectories(requireNonNull(lockFile.getParent()));
            try (FileChannel lock = FileChannel.open(lockFile, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                lock.lock();
                List<String> lines = new ArrayList<>(linesOf(file));
                int existed = (int) parse(file, lines, names).keySet().stream()
                        .filter(names::contains)
                        .count();
                lines.removeIf(line -> names.contains(nameIn(line)));
                lines.addAll(entries);
                SecretFiles.write(file, lines);
                return existed;
            }
        } catch (IOException e) {
            throw SecretFiles.failure("write", file, e);
        }
    }

    private static List<String> linesOf(Path file) {
        return SecretFiles.lines(Objects.requireNonNullElse(SecretFiles.read(file), ""));
    }

    private static String nameIn(String line) {
        return line.substring(0, Math.max(0, line.lastIndexOf(':')));
    }
}
