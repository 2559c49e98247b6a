package sluice.setting;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ProblemTest {
    @ParameterizedTest
    @EnumSource
    void theChineseIsChineseAndUsesOnlyValuesThatTheEnglishNames(Problem problem) {
        assertThat(problem.chinese).containsPattern("\\p{IsHan}");
        assertThat(Problem.placeholders(problem.chinese)).isSubsetOf(Problem.placeholders(problem.english));
    }

    @Test
    void aValueIsNeverReadAsATemplate() {
        assertThat(Problem.NO_GROUP.with("{name}$1", "\\g").english()).isEqualTo("Queue {name}$1 has no group \\g.");
    }
}
