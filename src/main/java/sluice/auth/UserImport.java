package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Reads users from a CSV file with EMQX's columns, or from a password file of Mosquitto's. Errors show no password or hash. */
public final class UserImport {
    /** What the passwords of a file without hashes are. */
    public enum Passwords {
        /** People may have chosen them, so each gets a slow hash. */
        CHOSEN,
        /** They are long and random, so a fast hash is safe. */
        RANDOM,
        /** The file has none, and each user gets a new one. */
        GENERATE
    }

    public static final int MIN_RANDOM_CHARS = 20;

    private static final Pattern PASSWORD_FILE = Pattern.compile("[^,;\\t]+:(\\$[267]|[a-z0-9]+-\\w+\\$).*");
    private static final Set<String> NAME_COLUMNS = Set.of("user_id", "username", "user", "name");
    private static final String NAME = "user_id";

    private record Row(long line, Supplier<User> user) {}

    private final Map<String, Row> rows = new LinkedHashMap<>();
    private final Map<String, String> generated = new LinkedHashMap<>();
    private final @Nullable HashAlgorithm algorithm;
    private final Passwords passwords;
    private int slowHashes;

    private UserImport(@Nullable HashAlgorithm algorithm, Passwords passwords) {
        this.algorithm = algorithm;
        this.passwords = passwords;
    }

    /**
     * Checks every line, and works out no slow hash yet.
     *
     * @param algorithm of the column {@code password_hash}; null if nobody has named it
     * @throws Refusal with the first line that is wrong
     */
    public static UserImport read(Path file, @Nullable HashAlgorithm algorithm, Passwords passwords) {
        String text = SecretFiles.read(file);
        if (text == null) {
            throw Refusal.badRequest("There is no file " + Text.quote(file.toString()) + ".");
        }
        UserImport found = new UserImport(algorithm, passwords);
        String first = SecretFiles.lines(text).stream()
                .filter(SecretFiles::isEntry)
                .findFirst()
                .orElse("");
        if (PASSWORD_FILE.matcher(first).matches()) {
            new TreeMap<>(UsersFile.read(file)).forEach((name, user) -> found.rows.put(name, new Row(0, () -> user)));
        } else {
            found.readCsv(file, text.replaceFirst("^\uFEFF", ""), first);
        }
        if (found.rows.isEmpty()) {
            throw Refusal.badRequest(file + " holds no users.");
        }
        return found;
    }

    private void readCsv(Path file, String text, String header) {
        // Spreadsheets write semicolons where the comma is the decimal mark.
        String delimiter =
                Stream.of(",", ";", "\t").filter(header::contains).findFirst().orElse(",");
        long line = 0;
        try (CSVParser parser = CSVParser.parse(
                text,
                CSVFormat.DEFAULT
                        .builder()
                        .setDelimiter(delimiter)
                        .setIgnoreSurroundingSpaces(true)
                        .get())) {
            List<String> columns = null;
            for (CSVRecord record : parser) {
                line = parser.getCurrentLineNumber();
                if (record.stream().allMatch(String::isEmpty)) {
                    continue;
                }
                if (columns == null) {
                    columns = columns(record);
                } else {
                    add(line, columns, record);
                }
            }
        } catch (IOException | UncheckedIOException e) {
            throw Refusal.badRequest(file + ", line " + (line + 1)
                    + ": a quoted value does not end at its closing quote. Write a quote inside one as two.");
        } catch (IllegalArgumentException | Refusal e) {
            throw Refusal.badRequest(file + ", line " + line + ": " + e.getMessage());
        }
    }

    private List<String> columns(CSVRecord header) {
        List<String> columns = header.stream()
                .map(name -> name.strip().toLowerCase(Locale.ROOT))
                .map(name -> NAME_COLUMNS.contains(name) ? NAME : name)
                .toList();
        long secrets = columns.stream()
                .filter(Set.of("password", "password_hash")::contains)
                .count();
        if (Collections.frequency(columns, NAME) != 1 || secrets != (passwords == Passwords.GENERATE ? 0 : 1)) {
            throw new IllegalArgumentException(
                    "the first line must name the columns: user_id, and either password or password_hash and salt. With --generate, user_id and no password.");
        }
        if (columns.contains("password_hash") && algorithm == null) {
            throw new IllegalArgumentException(
                    "a hash does not say how it was made. Give the name and salt_position of EMQX's password_hash_algorithm, such as: --algorithm sha256 --salt-position suffix");
        }
        return columns;
    }

    private void add(long line, List<String> columns, CSVRecord record) {
        if (record.size() != columns.size()) {
            throw new IllegalArgumentException("it has " + record.size() + " values for " + columns.size()
                    + " columns. Put a value that holds a comma in quotes.");
        }
        UnaryOperator<String> value = column -> columns.contains(column) ? record.get(columns.indexOf(column)) : "";
        String name = value.apply(NAME);
        UsersFile.checkName(name);
        boolean superuser = switch (value.apply("is_superuser").toLowerCase(Locale.ROOT)) {
            case "true", "1" -> true;
            case "false", "0", "" -> false;
            default -> throw new IllegalArgumentException("is_superuser must be true or false.");
        };
        Supplier<PasswordHash> hash;
        if (algorithm != null && columns.contains("password_hash")) {
            PasswordHash given = algorithm.read(
                    value.apply("password_hash"), value.apply("salt").getBytes(UTF_8));
            boolean inTheClear = algorithm.name() == HashAlgorithm.Name.PLAIN;
            hash = inTheClear
                    ? hashOf(unsalted(value.apply("password_hash"), value.apply("salt"), algorithm.saltPosition()))
                    : () -> given;
        } else {
            hash = hashOf(
                    passwords == Passwords.GENERATE
                            ? generated.computeIfAbsent(name, key -> UsersFile.newPassword())
                            : value.apply("password"));
        }
        Row earlier = rows.put(name, new Row(line, () -> new User(hash.get(), superuser)));
        if (earlier != null) {
            throw new IllegalArgumentException(
                    "the user " + Text.quote(name) + " is on line " + earlier.line() + " too.");
        }
    }

    /** EMQX's algorithm {@code plain} stores the password joined to its salt. */
    private static String unsalted(String stored, String salt, HashAlgorithm.SaltPosition position) {
        if (position == HashAlgorithm.SaltPosition.DISABLE) {
            return stored;
        }
        boolean saltFirst = position == HashAlgorithm.SaltPosition.PREFIX;
        if (saltFirst ? !stored.startsWith(salt) : !stored.endsWith(salt)) {
            throw new IllegalArgumentException("the password_hash does not have the salt as its "
                    + Fields.word(position) + ". Check --salt-position.");
        }
        return saltFirst ? stored.substring(salt.length()) : stored.substring(0, stored.length() - salt.length());
    }

    private Supplier<PasswordHash> hashOf(String password) {
        UsersFile.checkPassword(password.toCharArray());
        if (passwords == Passwords.CHOSEN) {
            slowHashes++;
            return () -> PasswordHash.of(password.toCharArray());
        }
        if (password.length() < MIN_RANDOM_CHARS) {
            throw new IllegalArgumentException(
                    "a password of under " + MIN_RANDOM_CHARS + " characters is too short for a fast hash.");
        }
        return () -> PasswordHash.ofRandom(password);
    }

    /** How many slow hashes {@link #users} has to work out. */
    public int slowHashes() {
        return slowHashes;
    }

    /** In the file's order. It hashes on every core. */
    public Map<String, User> users() {
        Iterator<User> hashed = List.copyOf(rows.values()).parallelStream()
                .map(row -> row.user().get())
                .toList()
                .iterator();
        Map<String, User> users = new LinkedHashMap<>();
        rows.keySet().forEach(name -> users.put(name, hashed.next()));
        return users;
    }

    /** The new passwords, as the lines of a CSV file; none unless they were generated. */
    public List<String> generatedCsv() {
        return generated.isEmpty()
                ? List.of()
                : Stream.concat(
                                Stream.of("user_id,password"),
                                generated.entrySet().stream()
                                        .map(user -> CSVFormat.DEFAULT.format(user.getKey(), user.getValue())))
                        .toList();
    }
}
