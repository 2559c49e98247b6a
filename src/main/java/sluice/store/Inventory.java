package sluice.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A small file beside a store that says how much the store must hold. The files alone cannot tell: a shortened log looks like
 * a torn write, and with a shortened manifest RocksDB goes back in time and deletes the files that it does not know.
 *
 * <p>The file is overwritten in place after each commit, which needs no free disk, and is synced only now and then. It
 * is written after the log's own sync, so it may trail the log after a power cut but is never ahead of it.
 */
final class Inventory implements AutoCloseable {
    /**
     * @param sequence the number of the last commit's record in the {@link WriteAheadLog}
     * @param messages how many messages the commits up to that one have put into queues
     * @param manifest the name of RocksDB's list of files; {@link #NO_MANIFEST} until the store has been created
     * @param manifestChecksum of the manifest's first {@code manifestBytes}
     * @param checkpoint the number of the record up to which the tables hold everything
     */
    record Note(
            long sequence, long messages, String manifest, long manifestBytes, long manifestChecksum, long checkpoint) {
        static final Note BLANK = blankAt(0);

        static Note blankAt(long checkpoint) {
            return new Note(checkpoint, 0, NO_MANIFEST, 0, NO_CHECKSUM, checkpoint);
        }

        boolean isBlank() {
            return manifest.equals(NO_MANIFEST);
        }

        /** Whether these are the noted manifest's bytes, with or without later entries. */
        boolean matches(byte[] manifestFile) {
            return manifestFile.length >= manifestBytes
                    && (manifestChecksum == NO_CHECKSUM
                            || manifestChecksum == checksum(manifestFile, (int) manifestBytes));
        }
    }

    static final String FILE = "INVENTORY";

    /** Without its manifest no table of a store can be read, so a repair falls back on this copy. */
    static final String SPARE_MANIFEST = "SPARE_MANIFEST";

    private static final String NO_MANIFEST = "none";
    private static final long NO_CHECKSUM = -1;

    /** The note is written twice, each copy in a disk sector of its own, so that one survives a torn write. */
    private static final int COPY_BYTES = 512;

    private static final Pattern COPY =
            Pattern.compile("((\\d+) (\\d+) (\\S+) (\\d+) (-?\\d+)(?: (\\d+))?) (\\d+) *\n");
    private static final Pattern FORMAT_1 = Pattern.compile("(MANIFEST-\\d{1,18}) (\\d{1,18})\n");

    private final Path directory;
    private final FileChannel file;
    private final Object syncing = new Object();
    private Note note;
    private @Nullable Note synced;

    /** For a store that has been checked against the note, and opened. */
    Inventory(Path directory, Note note) throws IOException {
        this.directory = directory;
        this.note = note;
        if (directory.resolve(FILE).toFile().length() != 2 * COPY_BYTES) {
            create(directory, note);
        }
        file = FileChannel.open(directory.resolve(FILE), StandardOpenOption.WRITE);
    }

    static void create(Path directory, Note note) throws IOException {
        Disk.replace(directory.resolve(FILE), encode(note));
    }

    /** Null if the file is missing or damaged. */
    static @Nullable Note read(Path directory) throws IOException {
        Path path = directory.resolve(FILE);
        String text = Files.exists(path) ? Files.readString(path, ISO_8859_1) : "";
        for (int at = 0; at + COPY_BYTES <= text.length(); at += COPY_BYTES) {
            Matcher copy = COPY.matcher(text).region(at, at + COPY_BYTES);
            if (copy.matches() && copy.group(8).equals(checksum(copy.group(1)))) {
                // A note without a checkpoint is of a store whose commits are all in RocksDB's own files.
                long checkpoint = number(copy, copy.group(7) == null ? 2 : 7);
                return new Note(
                        number(copy, 2), number(copy, 3), copy.group(4), number(copy, 5), number(copy, 6), checkpoint);
            }
        }
        Matcher old = FORMAT_1.matcher(text);
        return old.matches() ? new Note(0, 0, old.group(1), number(old, 2), NO_CHECKSUM, 0) : null;
    }

    /** To be called after a commit has been synced, and before anything in it is acknowledged. */
    synchronized void committed(long sequence, long messages) throws IOException {
        write(new Note(
                sequence, messages, note.manifest(), note.manifestBytes(), note.manifestChecksum(), note.checkpoint()));
    }

    /** Returns once it is synced that the tables hold the log's records up to this one. */
    void checkpointed(long number) throws IOException {
        force(); // no note may have this checkpoint with a manifest from before it
        synchronized (this) {
            write(new Note(
                    note.sequence(),
                    note.messages(),
                    note.manifest(),
                    note.manifestBytes(),
                    note.manifestChecksum(),
                    number));
        }
        force();
    }

    /** Notes how far the manifest has got, and syncs the note if it has changed. */
    void sync() {
        try {
            force();
        } catch (IOException failingDisk) {
            // The earlier note is still true, and the next commit or checkpoint reports a disk that fails.
        }
    }

    private void force() throws IOException {
        synchronized (syncing) {
            try {
                noteManifest();
            } catch (NoSuchFileException replacedMeanwhile) {
                noteManifest();
            }
            Note latest = latest();
            if (!latest.equals(synced)) {
                file.force(false);
                synced = latest;
            }
        }
    }

    private void noteManifest() throws IOException {
        String name = currentManifest(directory);
        Path manifest = directory.resolve(name);
        Note noted = latest();
        if (name.equals(noted.manifest()) && Files.size(manifest) == noted.manifestBytes()) {
            return;
        }
        byte[] bytes = Files.readAllBytes(manifest);
        Disk.sync(manifest); // or a power cut could leave it shorter than the note
        synchronized (this) {
            write(new Note(
                    note.sequence(),
                    note.messages(),
                    name,
                    bytes.length,
                    checksum(bytes, bytes.length),
                    note.checkpoint()));
        }
        try {
            Disk.replace(directory.resolve(SPARE_MANIFEST), bytes);
        } catch (IOException fullDisk) {
            // Only a repair needs the spare, and it is a checkpoint that frees a full disk.
        }
    }

    /** What RocksDB's file CURRENT names. */
    static String currentManifest(Path directory) throws IOException {
        return Files.readString(directory.resolve("CURRENT"), ISO_8859_1).strip();
    }

    private synchronized Note latest() {
        return note;
    }

    private void write(Note next) throws IOException {
        file.write(ByteBuffer.wrap(encode(next)), 0);
        note = next;
    }

    private static byte[] encode(Note note) {
        String fields = note.sequence() + " " + note.messages() + " " + note.manifest() + " " + note.manifestBytes()
                + " " + note.manifestChecksum() + " " + note.checkpoint();
        byte[] line = (fields + " " + checksum(fields)).getBytes(ISO_8859_1);
        byte[] copies = new byte[2 * COPY_BYTES];
        Arrays.fill(copies, (byte) ' ');
        for (int at = 0; at < copies.length; at += COPY_BYTES) {
            System.arraycopy(line, 0, copies, at, line.length);
            copies[at + COPY_BYTES - 1] = '\n';
        }
        return copies;
    }

    private static long number(Matcher match, int group) {
        return Long.parseLong(match.group(group));
    }

    private static String checksum(String text) {
        return Long.toString(checksum(text.getBytes(ISO_8859_1), text.length()));
    }

    private static long checksum(byte[] bytes, int length) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, 0, length);
        return checksum.getValue();
    }

    @Override
    public void close() {
        sync();
        try {
            file.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
