package sluice.auth;

import io.netty.util.NetUtil;
import java.math.BigInteger;
import sluice.setting.Text;

/** An IPv4 or IPv6 address, or a range of them in CIDR form. */
record Subnet(int addressBits, int prefixBits, BigInteger prefix) {
    static Subnet parse(String written) {
        String[] parts = written.strip().split("/", 2);
        byte[] address = NetUtil.createByteArrayFromIpAddressString(parts[0]);
        if (address == null
                || (parts.length == 2
                        && (!parts[1].matches("\\d{1,3}")
                                || Integer.parseInt(parts[1]) > address.length * Byte.SIZE))) {
            throw new IllegalArgumentException(Text.quote(written)
                    + " is not an address or a range, such as \"10.0.0.0/8\" or \"2001:db8::/32\".");
        }
        BigInteger value = new BigInteger(1, address);
        if (value.shiftRight(32).equals(BigInteger.valueOf(0xFFFF))) {
            throw new IllegalArgumentException(
                    Text.quote(written) + " would never match. Write an IPv4 address in its own form.");
        }
        int bits = address.length * Byte.SIZE;
        int prefixBits = parts.length == 2 ? Integer.parseInt(parts[1]) : bits;
        return new Subnet(bits, prefixBits, value.shiftRight(bits - prefixBits));
    }

    boolean contains(byte[] address) {
        return address.length * Byte.SIZE == addressBits
                && new BigInteger(1, address)
                        .shiftRight(addressBits - prefixBits)
                        .equals(prefix);
    }
}
