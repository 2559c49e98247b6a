package sluice.queue.dedupe;

/** A Bloom filter of fingerprints, in the bytes that are stored. It passes about 1% of those that it does not hold. */
final class BloomFilter {
    static final int BITS_EACH = 10;
    private static final int PROBES = 5;

    private BloomFilter() {}

    static byte[] sizedFor(int fingerprints) {
        return new byte[1 + fingerprints * BITS_EACH / Byte.SIZE];
    }

    static void add(byte[] filter, long fingerprint) {
        long hash = fingerprint;
        for (int probe = 0; probe < PROBES; probe++) {
            hash *= Pointers.MIXER;
            int bit = bit(filter, hash);
            filter[bit >>> 3] |= (byte) (1 << (bit & 7));
        }
    }

    /** The probing has no early exit, so that the processor fetches all the probed bytes from memory at once. */
    static boolean mayHold(byte[] filter, long fingerprint) {
        long hash = fingerprint;
        int all = 1;
        for (int probe = 0; probe < PROBES; probe++) {
            hash *= Pointers.MIXER;
            int bit = bit(filter, hash);
            all &= filter[bit >>> 3] >> (bit & 7);
        }
        return all != 0;
    }

    private static int bit(byte[] filter, long hash) {
        return (int) (((hash >>> Integer.SIZE) * filter.length * Byte.SIZE) >>> Integer.SIZE);
    }
}
