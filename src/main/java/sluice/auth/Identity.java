package sluice.auth;

/**
 * Who a client says it is.
 *
 * @param username empty if it gave none
 * @param verified whether its login proved the user name
 * @param host its address; empty if that is not known
 */
record Identity(String clientId, String username, boolean verified, String host) {}
