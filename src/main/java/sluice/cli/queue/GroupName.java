package sluice.cli.queue;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import sluice.cli.terminal.CommandFailure;
import sluice.queue.spec.Names;
import sluice.setting.Text;

/** {@code QUEUE [GROUP]}, or equally {@code QUEUE --group GROUP}. */
public final class GroupName {
    @Spec(Spec.Target.MIXEE)
    private CommandSpec command;

    @Parameters(index = "0", paramLabel = "QUEUE", description = "The queue's name.")
    String queue;

    @Parameters(index = "1", arity = "0..1", paramLabel = "GROUP", description = "The group's name (default: default).")
    private @Nullable String positional;

    @Option(
            names = {"-g", "--group"},
            paramLabel = "GROUP",
            description = "Another way to name the group.")
    private @Nullable String option;

    public static GroupName of(
            String queue, @Nullable String positional, @Nullable String option, CommandSpec command) {
        GroupName name = new GroupName();
        name.queue = queue;
        name.positional = positional;
        name.option = option;
        name.command = command;
        return name;
    }

    static String queuePath(String queue) {
        return "/queue/" + checked(queue);
    }

    public static String path(String queue, String group) {
        return queuePath(queue) + "/groups/" + checked(group);
    }

    /** In a URL, a group named {@code ..} would be its queue. */
    static String checked(String name) {
        try {
            return Names.check(name);
        } catch (IllegalArgumentException e) {
            throw new CommandFailure(String.valueOf(e.getMessage()));
        }
    }

    String group() {
        return Objects.requireNonNullElse(positional != null ? positional : option, "default");
    }

    /** Refuses two different names. */
    String onlyGroup() {
        if (positional != null && option != null && !positional.equals(option)) {
            throw new ParameterException(
                    command.commandLine(),
                    "Name one group, not both " + Text.quote(positional) + " and " + Text.quote(option) + ".");
        }
        return group();
    }

    public String path() {
        return path(queue, onlyGroup());
    }

    /** As a command takes it. */
    String arguments() {
        return queue + " " + group();
    }

    @Override
    public String toString() {
        return "group " + Text.quote(group()) + " of queue " + Text.quote(queue);
    }
}
