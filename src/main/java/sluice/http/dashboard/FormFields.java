package sluice.http.dashboard;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.queue.spec.Setting;
import sluice.queue.spec.SettingField;
import sluice.setting.Json;
import sluice.setting.KnownFailure;
import sluice.setting.Problem;
import sluice.setting.Wording;

/** The fields of a queue and of a group, as the dashboard's {@code forms/draft.js} describes a field, and the wordings that its pages share with the server. */
final class FormFields {
    static final String PATH = "/dashboard/forms/settings.json";

    private FormFields() {}

    static ObjectNode json() {
        ObjectNode json = Json.object();
        describe(QueueSpec.class, json.putArray("queue"));
        describe(GroupSpec.class, json.putArray("group"));
        // A form refuses a bare number itself, since the API takes one.
        for (Problem problem : List.of(Problem.UNIT_MISSING, Problem.SIZE_UNIT_MISSING)) {
            Wording template = problem.with("{value}");
            json.withObjectProperty("problems")
                    .putObject(template.problem())
                    .put("message", template.english())
                    .put("message_zh", template.chinese());
        }
        for (KnownFailure failure : KnownFailure.values()) {
            json.withArrayProperty("failures")
                    .addObject()
                    .put("pattern", failure.pattern())
                    .put("chinese", failure.chinese());
        }
        return json;
    }

    private static void describe(Class<?> record, ArrayNode into) {
        for (SettingField.AtPath each : SettingField.flatten(record)) {
            Setting setting = each.field().setting();
            ObjectNode field = into.addObject()
                    .put("path", each.path())
                    .put("kind", kind(setting.type()))
                    .put("section", each.section())
                    .put("required", setting.required())
                    .put("label", setting.en()[0])
                    .put("hint", setting.en()[1])
                    .put("label_zh", setting.zh()[0])
                    .put("hint_zh", setting.zh()[1]);
            each.field().choices().forEach(field.putArray("choices")::add);
            if (!setting.fallback().isEmpty()) {
                field.put("fallback", setting.fallback());
            }
        }
    }

    private static String kind(Setting.Type type) {
        return switch (type) {
            case NAME, SHARE_NAME, FILTER, OBJECT -> "text";
            case CHOICES -> "choices";
            case POSITION -> "moment";
            case EXPRESSION -> "expression";
            case BOOLEAN -> "switch";
            case CHOICE -> "choice";
            case INTEGER, NUMBER -> "number";
            case DURATION -> "duration";
            case SIZE -> "size";
            case INTEGERS_BY_NAME -> "pairs";
            case BACKOFF -> "durations";
            case FEATURE -> "feature";
        };
    }
}
