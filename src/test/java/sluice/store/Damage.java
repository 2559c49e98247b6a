package sluice.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Ways in which a disk harms files, for tests. */
public final class Damage {
    private static final int BLOCK_BYTES = 32 << 10;
    public static final int HEADER_BYTES = 7;

    static final int WAL_HEADER_BYTES = 24;

    private Damage() {}

    public static void flipBit(Path file, int at, int bit) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[at] ^= (byte) (1 << bit);
        Files.write(file, bytes);
    }

    public static void cut(Path file, long length) throws IOException {
        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) length));
    }

    /** Where the records of a write-ahead log begin, in a file that has been written only once. */
    public static List<Integer> walHeaders(Path file) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
        List<Integer> headers = new ArrayList<>();
        for (int at = 0; at < bytes.limit(); at += (WAL_HEADER_BYTES + bytes.getInt(at + 16) + 7) / 8 * 8) {
            headers.add(at);
        }
        return headers;
    }

    /** Where the records of a manifest or of RocksDB's own log begin. */
    public static List<Integer> recordHeaders(Path file) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
        List<Integer> headers = new ArrayList<>();
        for (int at = 0; at < bytes.limit(); ) {
            headers.add(at);
            at += HEADER_BYTES + bytes.getChar(at + 4);
            int left = BLOCK_BYTES - at % BLOCK_BYTES;
            at += left < HEADER_BYTES ? left : 0;
        }
        return headers;
    }

    public static List<Path> files(Path directory, String pattern) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file -> Files.isRegularFile(file)
                            && file.getFileName().toString().matches(pattern))
                    .sorted()
                    .toList();
        }
    }

    public static Path largest(Path directory, String pattern) throws IOException {
        return Collections.max(
                files(directory, pattern),
                Comparator.comparing(file -> file.toFile().length()));
    }

    /** Copying the directory of an open store gives what {@code kill -9} would leave. */
    public static void copy(Path from, Path to) throws IOException {
        Disk.delete(to);
        for (Path file : files(from, "(?!librocksdb).*")) {
            Path copy = to.resolve(from.relativize(file));
            Files.createDirectories(copy.getParent());
            Files.copy(file, copy);
        }
    }

    /** Each file's name and a hash of its bytes. */
    public static Map<Path, Integer> contents(Path directory) throws IOException {
        Map<Path, Integer> contents = new TreeMap<>();
        for (Path file : files(directory, ".*")) {
            contents.put(file, Arrays.hashCode(Files.readAllBytes(file)));
        }
        return contents;
    }
}
