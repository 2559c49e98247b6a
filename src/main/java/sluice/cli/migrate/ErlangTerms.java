package sluice.cli.migrate;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.cli.terminal.CommandFailure;

/** Reads the few kinds of Erlang term that an {@code acl.conf} of EMQX holds. A string is a String, and a list a List. */
final class ErlangTerms {
    /** An atom or a number. */
    record Atom(String name) {}

    record Tuple(List<Object> items) {}

    record Term(int line, Object value) {}

    private static final int MAX_DEPTH = 32;
    private static final Pattern SPACE = Pattern.compile("(?:\\s++|%.*+)*+");

    /** The only escapes are those of a backslash and a quote. Any other stops the reading, so that none is misread. */
    private static final Pattern STRING =
            Pattern.compile("(?:<<)?\"((?:[^\"\\\\]++|\\\\[\"\\\\])*+)\"(?:(?:/utf8)?>>)?");

    private static final Pattern ATOM = Pattern.compile("'([^'\\\\]*)'|([a-z0-9][\\w@]*)");

    private final String name;
    private final String text;
    private int at;
    private int line = 1;

    private ErlangTerms(String name, String text) {
        this.name = name;
        this.text = text;
    }

    static List<Term> read(Path file) {
        ErlangTerms in = new ErlangTerms(file.toString(), String.join("\n", Conversion.lines(file)));
        List<Term> terms = new ArrayList<>();
        for (in.take(SPACE); in.at < in.text.length(); in.take(SPACE)) {
            terms.add(new Term(in.line, in.term(0)));
            in.expect('.');
        }
        return terms;
    }

    private Object term(int depth) {
        if (depth < MAX_DEPTH && skip('{')) {
            return new Tuple(items('}', depth));
        }
        if (depth < MAX_DEPTH && skip('[')) {
            return items(']', depth);
        }
        MatchResult string = take(STRING);
        if (string != null) {
            return string.group(1).replaceAll("\\\\(.)", "$1");
        }
        MatchResult atom = take(ATOM);
        if (atom == null) {
            throw failure("a tuple, a list, a string or an atom");
        }
        return new Atom(Objects.requireNonNullElse(atom.group(1), atom.group(2)));
    }

    private List<Object> items(char end, int depth) {
        List<Object> items = new ArrayList<>();
        if (!skip(end)) {
            do {
                items.add(term(depth + 1));
            } while (skip(','));
            expect(end);
        }
        return items;
    }

    private boolean skip(char sign) {
        take(SPACE);
        boolean found = at < text.length() && text.charAt(at) == sign;
        at += found ? 1 : 0;
        return found;
    }

    private void expect(char sign) {
        if (!skip(sign)) {
            throw failure(String.valueOf(sign));
        }
    }

    private @Nullable MatchResult take(Pattern pattern) {
        Matcher matcher = pattern.matcher(text).region(at, text.length());
        if (!matcher.lookingAt()) {
            return null;
        }
        at = matcher.end();
        line += (int) matcher.group().chars().filter(each -> each == '\n').count();
        return matcher;
    }

    private CommandFailure failure(String expected) {
        return new CommandFailure(
                name + ":" + line + ": cannot read this access rule. Expected " + expected + " here.");
    }
}
