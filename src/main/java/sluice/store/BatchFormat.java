package sluice.store;

import java.util.ArrayList;
import java.util.List;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/** A batch as bytes, for the write-ahead log and for a cluster's journal. Part of the stored format. */
public final class BatchFormat {
    private static final int PUT = 0;
    private static final int DELETE = 1;
    private static final int DELETE_RANGE = 2;
    private static final int LARGE_BYTES = 1024;

    private BatchFormat() {}

    public static byte[] write(Batch batch) {
        return ByteWriter.join(parts(batch));
    }

    /** The same bytes in several arrays. A large value is one of them, so that it need not be copied. */
    static List<byte[]> parts(Batch batch) {
        List<byte[]> parts = new ArrayList<>();
        ByteWriter out = new ByteWriter(256);
        batch.deletedRanges()
                .forEach(range ->
                        out.putByte(DELETE_RANGE).putBytes(range.from()).putBytes(range.to()));
        batch.forEach((key, value) -> {
            if (value == null) {
                out.putByte(DELETE).putBytes(key);
            } else if (value.length < LARGE_BYTES) {
                out.putByte(PUT).putBytes(key).putBytes(value);
            } else {
                parts.add(out.putByte(PUT).putBytes(key).putVar(value.length).takeBytes());
                parts.add(value);
            }
        });
        parts.add(out.toBytes());
        return parts;
    }

    public static Batch read(byte[] bytes) {
        Batch batch = new Batch();
        for (ByteReader in = new ByteReader(bytes); in.hasMore(); ) {
            int operation = in.getByte();
            switch (operation) {
                case PUT -> batch.put(in.getBytes(), in.getBytes());
                case DELETE -> batch.delete(in.getBytes());
                case DELETE_RANGE -> batch.deleteRange(in.getBytes(), in.getBytes());
                default -> throw new StoreException("A batch holds the unknown operation " + operation + ".");
            }
        }
        return batch;
    }
}
