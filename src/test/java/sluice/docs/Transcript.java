package sluice.docs;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The commands of a guide's {@code console} blocks, each with the output that the guide shows for it. */
final class Transcript {
    private static final Pattern BLOCK = Pattern.compile("^```console\n(.*?)^```$", Pattern.DOTALL | Pattern.MULTILINE);

    /** Stands for any lines, where a guide leaves some out. */
    private static final String OMITTED = "…";

    /** What differs from run to run: ids, times of day, spans, rates and epoch times. */
    private static final Pattern VARYING = Pattern.compile(
            String.join("|", "[0-9A-F]{32}", "\\d\\d:\\d\\d:\\d\\d", "[\\d.]+ ?(ms|s|/s)\\b", "\\b\\d{10}\\b"));

    private Transcript() {}

    record Step(String command, String output) {
        boolean isShownBy(String actual) {
            String expected = lines(output)
                    .map(line -> line.equals(OMITTED) ? "(?:.*\n)*" : Pattern.quote(line + "\n"))
                    .collect(Collectors.joining());
            return lines(actual)
                    .map(line -> line + "\n")
                    .collect(Collectors.joining())
                    .matches(expected);
        }

        private static Stream<String> lines(String text) {
            return text.lines()
                    .filter(line -> !line.isBlank())
                    .map(line -> VARYING.matcher(line.strip()).replaceAll("*").replaceAll(" +", " "));
        }
    }

    static List<Step> steps(String markdown) {
        return BLOCK.matcher(markdown)
                .results()
                .flatMap(block ->
                        Stream.of(block.group(1).split("(?m)^\\$ ", -1)).skip(1))
                .map(step -> step.split("(?<!\\\\)\n", 2))
                .map(parts -> new Step(parts[0], parts[1]))
                .toList();
    }
}
