package sluice.mqtt.connection;

import io.netty.channel.RecvByteBufAllocator;
import sluice.memory.Account;
import sluice.memory.MemoryBudget;
import sluice.memory.MemoryPool;
import sluice.memory.MemoryUse;
import sluice.memory.ReadSizes;

/**
 * The memory for what a connection reads. A large packet is read on only once all of it has room, so those that have
 * begun can always finish, and the rest wait in the kernel and at their senders.
 */
final class ReadMemory {
    /** A packet up to this size is read without asking. */
    static final int SMALL_PACKET_BYTES = 8 << 10;

    /** Less than this does not count as movement, or a trickle could hold a large packet's room for ever. */
    private static final int PROGRESS_BYTES = 16 << 10;

    private final MemoryPool sockets;
    private final Account packet;
    private final Account buffered;
    private boolean packetIsRead;
    private long bytesInAtProgress;

    ReadMemory(MemoryBudget budget, Runnable onRoom, Runnable evict) {
        sockets = budget.pool(MemoryUse.SOCKETS);
        packet = budget.pool(MemoryUse.PACKETS).open(onRoom, evict);
        buffered = sockets.open();
    }

    RecvByteBufAllocator readSizes() {
        return new ReadSizes(() -> sockets.isFull() && !isReserved());
    }

    boolean isReserved() {
        return packet.held() > 0;
    }

    boolean isWaiting() {
        return packet.isBlocked();
    }

    void packetRead() {
        packetIsRead = true;
    }

    /** Gives back the room of a packet that has been read. Called once nothing refers to that any more. */
    void packetHandled() {
        if (packetIsRead) {
            packetIsRead = false;
            release();
        }
    }

    void release() {
        packet.setHeld(0);
        if (packet.isBlocked() || packet.isGranted()) {
            packet.withdraw();
        }
    }

    /** Asks for room for the packet that is arriving. False if it is refused: a client that has not logged in may not wait. */
    boolean reserve(long bytes, boolean loggedIn) {
        if (isReserved()) {
            return true;
        }
        if (loggedIn) {
            packet.tryTake(bytes);
            return true;
        }
        return packet.takeOrRefuse(bytes);
    }

    /**
     * @param capacity of the connection's buffer
     * @param reading whether the server is reading, so that a packet that does not arrive is the client's doing
     */
    void account(long capacity, long bytesIn, boolean reading, boolean loggedIn) {
        buffered.setHeld(isReserved() ? 0 : capacity);
        if (!isReserved()) {
            return;
        }
        if (!reading) {
            packet.excusePeer();
        } else if (!loggedIn) {
            packet.distrustPeer();
        } else if (bytesIn - bytesInAtProgress >= PROGRESS_BYTES) {
            bytesInAtProgress = bytesIn;
            packet.peerMoved();
        } else {
            packet.awaitPeer();
        }
    }

    void close() {
        packet.close();
        buffered.close();
    }
}
