package sluice.http.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import sluice.engine.state.Disconnect;
import sluice.insight.finding.Code;
import sluice.setting.Fields;
import sluice.setting.Json;

class StringsTest {
    private static final Path ROOT = Path.of("src/main/resources/dashboard");
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{(\\w+)}");
    private static final Pattern USE = Pattern.compile("\\bt\\('([\\w.]+)'");

    private static Map<String, Set<String>> placeholdersByKey(String language) throws IOException {
        return Json.read(Files.readAllBytes(ROOT.resolve("strings/" + language + ".json")))
                .propertyStream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey,
                        string -> found(PLACEHOLDER, string.getValue().asText())));
    }

    private static Set<String> found(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1)).collect(Collectors.toSet());
    }

    @Test
    void bothLanguagesHaveTheSameKeysAndPlaceholders() throws IOException {
        assertThat(placeholdersByKey("zh-CN")).isNotEmpty().containsExactlyInAnyOrderEntriesOf(placeholdersByKey("en"));
    }

    @Test
    void everyFindingHasATitle() throws IOException {
        assertThat(placeholdersByKey("en").keySet())
                .filteredOn(key -> key.startsWith("finding."))
                .containsExactlyInAnyOrderElementsOf(Stream.of(Code.values())
                        .map(code -> "finding." + Fields.word(code))
                        .toList());
    }

    @Test
    void everyChoiceOfAFormHasAName() throws IOException {
        assertThat(FormFields.json().findValues("choices").stream()
                        .flatMap(JsonNode::valueStream)
                        .map(choice -> "word." + choice.asText()))
                .isNotEmpty()
                .isSubsetOf(placeholdersByKey("en").keySet());
    }

    @Test
    void everyCauseOfADisconnectHasAName() throws IOException {
        assertThat(placeholdersByKey("en").keySet())
                .filteredOn(key -> key.startsWith("disconnect."))
                .containsExactlyInAnyOrderElementsOf(Stream.of(Disconnect.Cause.values())
                        .map(cause -> "disconnect." + Fields.word(cause))
                        .toList());
    }

    @Test
    void everyKeyThatAModuleSpellsOutExists() throws IOException {
        Set<String> used = new HashSet<>();
        try (Stream<Path> files = Files.walk(ROOT)) {
            for (Path module :
                    files.filter(file -> file.toString().endsWith(".js")).toList()) {
                used.addAll(found(USE, Files.readString(module)));
            }
        }
        assertThat(used).isNotEmpty().isSubsetOf(placeholdersByKey("en").keySet());
    }
}
