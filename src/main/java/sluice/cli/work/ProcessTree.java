package sluice.cli.work;

import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** A running program and all that it has started. */
final class ProcessTree {
    private static final long GRACE_SECONDS = 5;

    private final Process program;
    private final boolean ownGroup;

    /** Listed before any is signalled, since a child whose parent has ended is no descendant any more. */
    private final Set<ProcessHandle> members = new LinkedHashSet<>();

    /** @param ownGroup whether the program leads a process group */
    ProcessTree(Process program, boolean ownGroup) {
        this.program = program;
        this.ownGroup = ownGroup;
        members.add(program.toHandle());
        program.descendants().forEach(members::add);
    }

    /** Sends SIGTERM, and SIGKILL once the program has ended or has had five seconds to. */
    void end() throws InterruptedException {
        if (!signalGroup("TERM")) {
            members.forEach(ProcessHandle::destroy);
        }
        program.waitFor(GRACE_SECONDS, TimeUnit.SECONDS);
        program.descendants().forEach(members::add);
        signalGroup("KILL");
        members.forEach(ProcessHandle::destroyForcibly);
    }

    /** Returns whether it did. Java cannot signal a group, and a small image may have no kill but the shell's own. */
    private boolean signalGroup(String signal) throws InterruptedException {
        try {
            return ownGroup
                    && new ProcessBuilder("sh", "-c", "kill -s " + signal + " -- -" + program.pid())
                                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                                    .start()
                                    .waitFor()
                            == 0;
        } catch (IOException e) {
            return false;
        }
    }
}
