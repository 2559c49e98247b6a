package sluice.cli.terminal;

import java.util.function.Supplier;
import picocli.CommandLine.Option;

/** The question that a destructive command asks first. */
public final class Confirmation {
    /** @param messages how many the command would take */
    public record Cost(long messages, String sentence) {}

    private final Terminal terminal;

    @Option(
            names = {"-f", "--force"},
            description = "Do not ask first.")
    private boolean force;

    Confirmation(Terminal terminal) {
        this.terminal = terminal;
    }

    /**
     * Counts again after the answer, and asks again if the cost has risen. The second question covers further arrivals,
     * since on a busy queue the count never holds still.
     */
    public void requireCounted(Supplier<Cost> count) {
        if (force) {
            return;
        }
        Cost shown = count.get();
        require(shown::sentence);
        Cost now = count.get();
        if (now.messages() > shown.messages()) {
            require(() -> "The count has risen. " + now.sentence() + " Any that join them before you answer go too.");
        }
    }

    /** Returns only if the user agrees. The preview, which may cost a request, is not made under {@code --force}. */
    public void require(Supplier<String> preview) {
        if (force) {
            return;
        }
        Terminal.Keyboard keyboard = terminal.keyboard();
        if (keyboard == null) {
            throw new CommandFailure(preview.get()
                    + " There is no terminal to ask on, so nothing was changed. Add --force to go ahead.");
        }
        terminal.note(preview.get());
        String answer = keyboard.ask("Go ahead? [y/N] ", false);
        if (answer == null || !answer.strip().matches("(?i)y|yes")) {
            throw new CommandFailure("Cancelled. Nothing was changed.");
        }
    }
}
