package sluice.mqtt.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.AbstractList;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * The filters of a SUBSCRIBE or UNSUBSCRIBE, kept as they came and decoded one at a time. As objects, short filters would
 * take thirty times the room that the memory budget has given their packet.
 */
final class FilterList<T> extends AbstractList<T> {
    private final ByteBuf bytes;
    private final int[] starts;
    private final Function<Input, T> decoder;

    /**
     * Takes the rest of the packet.
     *
     * @throws Violation if there is no filter, or the decoder refuses one
     */
    FilterList(Input packet, Function<Input, T> decoder) {
        this.decoder = decoder;
        bytes = Unpooled.wrappedBuffer(packet.rest());
        IntStream.Builder found = IntStream.builder();
        for (Input in = from(0); in.hasMore(); ) {
            found.add(in.position());
            T unused = decoder.apply(in);
        }
        starts = found.build().toArray();
        if (starts.length == 0) {
            throw Violation.protocolError("SUBSCRIBE and UNSUBSCRIBE need at least one topic filter.");
        }
    }

    private Input from(int start) {
        return new Input(bytes, start, bytes.writerIndex());
    }

    @Override
    public T get(int index) {
        return decoder.apply(from(starts[index]));
    }

    @Override
    public int size() {
        return starts.length;
    }
}
