package sluice.session;

import sluice.message.Message;

/** A stored will whose time has come, and the connection that left it. */
public record DueWill(Message message, ConnectionInfo connectionInfo) {}
