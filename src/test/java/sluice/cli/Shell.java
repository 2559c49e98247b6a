package sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.cli.terminal.Terminal;
import sluice.setting.Json;

/** Runs the sluice command in this JVM, as if from a script or, once told what to type, from a terminal. */
public final class Shell {
    public record Result(int status, byte[] bytes, String err) {
        String out() {
            return new String(bytes, UTF_8);
        }

        JsonNode json() {
            return Json.read(bytes);
        }
    }

    private static final Pattern WORD = Pattern.compile("'([^']*)'|\\S+");

    final Map<String, String> environment = new HashMap<>();
    private byte[] input = new byte[0];
    private Terminal.@Nullable Keyboard keyboard;

    public Shell(Path dataDir) {
        environment.put("SLUICE_DATA_DIR", dataDir.toString());
    }

    Shell reading(byte[] bytes) {
        input = bytes;
        return this;
    }

    Shell reading(String text) {
        return reading(text.getBytes(UTF_8));
    }

    Shell typing(String... answers) {
        Deque<String> left = new ArrayDeque<>(List.of(answers));
        keyboard = (prompt, secret) -> left.poll();
        return this;
    }

    /** Says yes to every question, after doing what happens while it is on the screen. */
    Shell agreeingAfter(Runnable meanwhile) {
        keyboard = (prompt, secret) -> {
            meanwhile.run();
            return "y";
        };
        return this;
    }

    /** Words are separated by spaces, and grouped by single quotes. */
    public Result run(String line) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        return run(line, new PrintStream(out, true, UTF_8), out);
    }

    public Result run(String line, PrintStream out, ByteArrayOutputStream captured) {
        String[] words = WORD.matcher(line)
                .results()
                .map(word -> Objects.requireNonNullElse(word.group(1), word.group()))
                .toArray(String[]::new);
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        Terminal terminal = new Terminal(
                new ByteArrayInputStream(input), out, new PrintStream(err, true, UTF_8), environment, keyboard);
        int status = Main.run(terminal, words);
        return new Result(status, captured.toByteArray(), err.toString(UTF_8));
    }

    /** As {@code | head -n lines} would: the output closes after that many. */
    Result head(int lines, String line) {
        ByteArrayOutputStream captured = new ByteArrayOutputStream();
        PrintStream pipe = new PrintStream(captured, true, UTF_8) {
            @Override
            public boolean checkError() {
                return captured.toString(UTF_8).lines().count() > lines;
            }
        };
        return run(line, pipe, captured);
    }

    public String ok(String line) {
        return expect(0, line).out();
    }

    JsonNode json(String line) {
        return expect(0, line + " --json").json();
    }

    public String fails(String line) {
        return expect(1, line).err();
    }

    String misused(String line) {
        return expect(2, line).err();
    }

    private Result expect(int status, String line) {
        Result result = run(line);
        assertThat(result.status())
                .as("%s%n%s%s", line, result.out(), result.err())
                .isEqualTo(status);
        assertThat(result.err()).doesNotContain("\tat ");
        return result;
    }
}
