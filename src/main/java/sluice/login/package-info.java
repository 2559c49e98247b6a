/** The authenticators of the {@code authentication} list: SQL, HTTP and JWT. Each is called on threads of its own, and may block them. */
@NullMarked
package sluice.login;

import org.jspecify.annotations.NullMarked;
