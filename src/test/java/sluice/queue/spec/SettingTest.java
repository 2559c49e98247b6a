package sluice.queue.spec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.setting.Fields;
import sluice.setting.Json;

public class SettingTest {
    public record Quota(
            @Setting(name = "count", type = Setting.Type.INTEGER, required = true)
            int count,

            @Setting(name = "per", type = Setting.Type.DURATION, required = true, max = 60_000)
            long perMs) {}

    public record Sample(
            @Setting(name = "weights", type = Setting.Type.INTEGERS_BY_NAME, max = 10)
            Map<String, Integer> weights,

            @Setting(name = "quota", type = Setting.Type.FEATURE) @Nullable
            Quota quota) {}

    private static Sample read(String json) {
        return SettingsCodec.read(
                Sample.class, new Fields(Json.read(json.replace('\'', '"').getBytes(UTF_8)), "x"));
    }

    @Test
    void aDefinitionIsAllThatReadingAndWritingNeed() {
        Sample sample = read("{'weights': {'a': '3'}, 'quota': {'count': 1, 'per': '1m'}}");

        assertThat(sample).isEqualTo(new Sample(Map.of("a", 3), new Quota(1, 60_000)));
        assertThat(read(SettingsCodec.write(sample, true).toString())).isEqualTo(sample);
    }

    @Test
    void whatIsNotInUseIsShownButNotStored() {
        assertThat(SettingsCodec.write(read("{}"), false)).hasToString("{\"weights\":{},\"quota\":false}");
        assertThat(SettingsCodec.write(read("{}"), true)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {'weights': {'a': 11}}               | x.weights.a: must be a whole number from 1 to 10
            {'weights': 3}                       | x.weights: must be an object
            {'quota': true}                      | x.quota: must be false or an object with count and per.
            {'quota': {'count': 1}}              | x.quota.per: is required.
            {'quota': {'count': 1, 'per': '2m'}} | x.quota.per: must be at most 1m.
            {'qouta': false}                     | x.qouta: unknown field.
            """)
    void aRefusalNamesTheFieldAndItsLimit(String json, String refusal) {
        assertThatThrownBy(() -> read(json)).hasMessageStartingWith(refusal);
    }

    @ParameterizedTest
    @ValueSource(classes = {QueueSpec.class, GroupSpec.class})
    void everyFieldHasALabelAndHelpInBothLanguages(Class<?> record) {
        assertThat(SettingField.flatten(record)).isNotEmpty().allSatisfy(each -> {
            assertThat(each.field().setting().en()).as(each.path()).hasSize(2).noneMatch(String::isBlank);
            assertThat(each.field().setting().zh())
                    .as(each.path())
                    .hasSize(2)
                    .allMatch(text -> text.matches(".*\\p{IsHan}.*"));
        });
    }
}
