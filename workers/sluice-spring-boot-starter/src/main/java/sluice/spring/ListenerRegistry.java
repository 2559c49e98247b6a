package sluice.spring;

import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;

/** Finds the {@link SluiceListener} methods. They start after all other beans, and stop before them. */
final class ListenerRegistry implements SmartInitializingSingleton, SmartLifecycle {
    /** Is shown each listener before it starts. */
    interface Observer extends Consumer<Listener> {}

    private final ConfigurableListableBeanFactory beans;
    private final SluiceProperties properties;
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();
    private volatile boolean running;

    ListenerRegistry(ConfigurableListableBeanFactory beans, SluiceProperties properties) {
        this.beans = beans;
        this.properties = properties;
    }

    @Override
    public void afterSingletonsInstantiated() {
        for (String beanName : beans.getBeanNamesForType(Object.class, false, false)) {
            Class<?> type = AutoProxyUtils.determineTargetClass(beans, beanName);
            if (type != null
                    && !ScopedProxyUtils.isScopedTarget(beanName)
                    && !type.getName().startsWith("org.springframework.")) {
                MethodIntrospector.MetadataLookup<SluiceListener> annotation =
                        method -> AnnotatedElementUtils.findMergedAnnotation(method, SluiceListener.class);
                MethodIntrospector.selectMethods(type, annotation)
                        .forEach((method, settings) -> add(beanName, method, settings));
            }
        }
    }

    private void add(String beanName, Method method, SluiceListener settings) {
        String plain = beanName + "." + method.getName();
        String name =
                listeners.stream().anyMatch(other -> other.name.equals(plain)) ? plain + "#" + listeners.size() : plain;
        naming(name, () -> {
            Listener listener = new Listener(
                    name,
                    new ListenerMethod(
                            beans.getBean(beanName),
                            method,
                            settings.batchSize() != 0,
                            beans.getBean(JsonMapping.class)),
                    settings,
                    beans::resolveEmbeddedValue,
                    beans.getBeanProvider(ObservationRegistry.class).getIfUnique(() -> ObservationRegistry.NOOP));
            beans.getBeanProvider(Observer.class).forEach(observer -> observer.accept(listener));
            listeners.add(listener);
        });
    }

    private static void naming(String listener, Runnable step) {
        try {
            step.run();
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException("The @SluiceListener " + listener + " cannot work. " + e.getMessage(), e);
        }
    }

    @Override
    public boolean isAutoStartup() {
        return properties.listener().enabled();
    }

    @Override
    public void start() {
        SSLContext tls = properties.tls(beans.getBeanProvider(SslBundles.class));
        try {
            listeners.forEach(listener -> naming(listener.name, () -> listener.start(properties, tls)));
        } catch (RuntimeException e) {
            stop(); // those that have started would keep the JVM alive
            throw e;
        }
        running = true;
    }

    /** All stop at once, so that the shutdown timeout holds for them together. */
    @Override
    public void stop() {
        listeners.stream()
                .map(listener ->
                        CompletableFuture.runAsync(listener::stop, task -> new Thread(task, "sluice-stop").start()))
                .toList()
                .forEach(CompletableFuture::join);
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** By listener. */
    Map<String, String> states() {
        Map<String, String> states = new TreeMap<>();
        listeners.forEach(listener -> states.put(listener.name, listener.state()));
        return states;
    }

    boolean isHealthy() {
        return Set.of(Listener.CONNECTED, Listener.STOPPED).containsAll(states().values());
    }
}
