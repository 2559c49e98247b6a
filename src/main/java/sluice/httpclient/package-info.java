/** The server's one HTTP client, for sinks and alerts. Each instance has an event loop, on which its futures complete. */
@NullMarked
package sluice.httpclient;

import org.jspecify.annotations.NullMarked;
