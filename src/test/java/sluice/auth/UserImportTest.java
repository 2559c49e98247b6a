package sluice.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.auth.UserImport.Passwords;

class UserImportTest {
    private final Path source;
    private final Path users;

    UserImportTest(@TempDir Path directory) {
        source = directory.resolve("users.csv");
        users = directory.resolve("users.txt");
    }

    private Map<String, User> load(String text, String algorithm, Passwords passwords) throws IOException {
        Files.writeString(source, text);
        HashAlgorithm hashes = algorithm.isEmpty() ? null : HashAlgorithm.parse(Settings.fields(algorithm, ""));
        UsersFile.putAll(users, UserImport.read(source, hashes, passwords).users());
        return UsersFile.read(users);
    }

    private static void assertPassword(@Nullable User user, String password) {
        assertThat(requireNonNull(user).hash().matches(password.getBytes(UTF_8)))
                .isTrue();
        assertThat(user.hash().matches((password + "x").getBytes(UTF_8))).isFalse();
        assertThat(user.hash().matches((password + "\0").getBytes(UTF_8))).isFalse();
    }

    /** The hashes were made by Python's hashlib and crypt. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'name':'plain'}                            | NaClpublic
            {'name':'md5','salt_position':'suffix'}     | 1E3252D09A5974F8E752A9A39E271394
            {'name':'sha','salt_position':'suffix'}     | 4f2ef9f47c53ae954d068e66580ed5f11d4861f3
            {'name':'sha256','salt_position':'suffix'}  | 8c0b6ecb8fff9b2cdebc66c9c71e92cc06ffa9aa262d6fa6d90d490c541cef26
            {'name':'sha256'}                           | d0f782283bafa6f19855145bd9178c5dbd4e3352c1d69ee95b3cbaaa4f5cd084
            {'name':'sha256','salt_position':'disable'} | efa1f375d76194fa51a3556a97e641e61685f914d446979da50a551a4333ffd7
            {'name':'sha512','salt_position':'suffix'}  | 17031ddab2f1c06ead1c56db25033211255f0dbc62f476b1ab370aac1fd08b946610f7771437da7acf8146953fd73224d433339cf6330c7d53a0321ba040a479
            {'name':'bcrypt','salt_rounds':10}          | $2b$04$abcdefghijklmnopqrstuuaNoRgelGRsJ2Tm9Zn/HHRlHib6lnzBu
            {'name':'pbkdf2','mac_fun':'sha512','iterations':200,'dk_length':20} | f43f116cc0f1f4439926c149adabdde1ff3ee8d9
            """)
    void emqxUsersKeepTheirPasswords(String algorithm, String hash) throws IOException {
        User user = load(
                        "user_id,password_hash,salt,is_superuser\nann," + hash + ",NaCl,true\n",
                        algorithm,
                        Passwords.CHOSEN)
                .get("ann");
        assertPassword(user, "public");
        assertThat(requireNonNull(user).superuser()).isTrue();
    }

    /** The lines were made by mosquitto_passwd. */
    @Test
    void mosquittoUsersKeepTheirPasswords() throws IOException {
        Map<String, User> loaded = load("""
                seven:$7$101$pd0Ho4pBZFfvOZ4n$5r0ppSvNKlzySc+7l2DSIwgoFyhRhO6B56DA15xeuSUz7Cf/rBwT+qn+ToTZBgHke+F37iZy4kAy/KOHRwq7pQ==
                six:$6$sLUcjfW5pT1VCvwA$iZ2tGl+CsV0TUEdXTnF3pI/IKMy/wjRDtvp9Q05lrzhf7EHcLFe+0fIsR7ruYWvUHTmTQEHtPw6CGb5py8NTkA==
                """, "", Passwords.CHOSEN);
        assertPassword(loaded.get("seven"), "sécret");
        assertPassword(loaded.get("six"), "sécret");
    }

    @ParameterizedTest
    @ValueSource(strings = {",", ";", "\t", ", "})
    void aSpreadsheetsFileIsRead(String delimiter) throws IOException {
        String text = "\uFEFF\"Username\"|Password|site\r\n\r\n水泵|\" a,\"\"b\"\";\"|\"two\r\nlines\"\r\n||\r\n";
        Map<String, User> loaded = load(text.replace("|", delimiter), "", Passwords.CHOSEN);
        assertThat(loaded).containsOnlyKeys("水泵");
        assertPassword(loaded.get("水泵"), " a,\"b\";");
        assertThat(loaded.values()).allMatch(user -> user.hash().isSlow() && !user.superuser());
    }

    @Test
    void aFleetIsAddedBesideTheOtherUsers() throws IOException {
        UsersFile.addGenerated(users, "ann");
        String rows = IntStream.range(0, 50_000)
                .mapToObj(i -> "d" + i + ",0123456789abcdefghij" + i)
                .collect(Collectors.joining("\n"));
        Map<String, User> loaded = load("user_id,password\n" + rows, "", Passwords.RANDOM);
        assertThat(loaded).hasSize(50_001);
        assertPassword(loaded.get("d49999"), "0123456789abcdefghij49999");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ann,hunter2                                        | ``   | line 1: the first line must name the columns
            user_id,password_hash~ann,hunter2                  | ``   | --algorithm
            user_id,password_hash~ann,hunter2                  | {}   | line 2: the password_hash is not of the algorithm sha256
            user_id,password~ann,hunter2                       | ``   | line 2: a password of under 20
            user_id,password~ann,hunter2,x                     | ``   | line 2: it has 3 values for 2 columns
            user_id,password~ann,"hunter2                      | ``   | line 2: a quoted value
            user_id,password~#ann,hunter2                      | ``   | cannot be a user name
            user_id,password,is_superuser~ann,hunter2,maybe    | ``   | true or false
            name,password~a,hunter2hunter2hunter2~a,hunter2hunter2hunter2 | `` | line 3: the user "a" is on line 2 too
            user_id,password                                   | ``   | holds no users
            """)
    void aBadLineIsNamedAndNothingIsImported(String text, String algorithm, String problem) {
        assertThatThrownBy(() -> load(text.replace('~', '\n'), algorithm, Passwords.RANDOM))
                .hasMessageContaining(problem)
                .hasMessageNotContaining("hunter2");
        assertThat(users).doesNotExist();
    }
}
