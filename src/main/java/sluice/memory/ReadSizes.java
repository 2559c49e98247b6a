package sluice.memory;

import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import java.util.function.BooleanSupplier;

/** Sizes a socket's reads. They grow while they fill their buffers, as Netty's own do, but stay small while memory is short. */
public final class ReadSizes extends DefaultMaxMessagesRecvByteBufAllocator {
    private static final int MIN_BYTES = 2 << 10;
    private static final int MAX_BYTES = 64 << 10;
    private static final int READS_PER_TURN = 16;

    private final BooleanSupplier memoryIsShort;

    public ReadSizes(BooleanSupplier memoryIsShort) {
        super(READS_PER_TURN);
        this.memoryIsShort = memoryIsShort;
    }

    @Override
    public MaxMessageHandle newHandle() {
        return new MaxMessageHandle() {
            private int size = MIN_BYTES;

            @Override
            public int guess() {
                return memoryIsShort.getAsBoolean() ? MIN_BYTES : size;
            }

            @Override
            public void lastBytesRead(int bytes) {
                super.lastBytesRead(bytes);
                if (bytes == attemptedBytesRead()) {
                    size = Math.min(4 * size, MAX_BYTES);
                } else if (bytes > 0 && totalBytesRead() < size / 4) {
                    size = Math.max(size / 2, MIN_BYTES);
                }
            }
        };
    }
}
