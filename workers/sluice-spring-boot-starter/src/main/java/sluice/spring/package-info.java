/**
 * Sluice for Spring Boot: {@link sluice.spring.SluiceListener} methods run on the threads of the worker library, and {@link
 * sluice.spring.SluiceTemplate} publishes on its caller's.
 */
@NullMarked
package sluice.spring;

import org.jspecify.annotations.NullMarked;
