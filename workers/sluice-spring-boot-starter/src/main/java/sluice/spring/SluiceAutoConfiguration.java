package sluice.spring;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.observation.ObservationRegistry;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ClassUtils;

/** Sets up listeners and the template, with metrics and health if the application has the Actuator. */
@AutoConfiguration
@EnableConfigurationProperties(SluiceProperties.class)
class SluiceAutoConfiguration {
    @Bean
    JsonMapping sluiceJsonMapping(ConfigurableListableBeanFactory beans) {
        boolean onSpringBoot4 = ClassUtils.isPresent(
                "org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration", beans.getBeanClassLoader());
        return onSpringBoot4 ? JsonMapping.Jackson3.of(beans) : JsonMapping.Jackson2.of(beans);
    }

    @Bean
    ListenerRegistry sluiceListeners(ConfigurableListableBeanFactory beans, SluiceProperties properties) {
        return new ListenerRegistry(beans, properties);
    }

    @Bean
    @ConditionalOnMissingBean
    SluiceTemplate sluiceTemplate(
            SluiceProperties properties,
            JsonMapping json,
            ObjectProvider<SslBundles> bundles,
            ObjectProvider<ObservationRegistry> observations) {
        return new SluiceTemplate(
                new RestPublisher(properties, properties.tls(bundles), json.plain()),
                json,
                observations.getIfUnique(() -> ObservationRegistry.NOOP));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static class Metrics {
        @Bean
        ListenerRegistry.Observer sluiceMetrics(ObjectProvider<MeterRegistry> meters) {
            return listener -> meters.ifUnique(registry -> register(listener, registry));
        }

        private static void register(Listener listener, MeterRegistry registry) {
            Tags tags = Tags.of("queue", listener.queue, "group", listener.group, "listener", listener.name);
            Gauge.builder(
                            "sluice.listener.connected",
                            listener,
                            each -> each.state().equals(Listener.CONNECTED) ? 1 : 0)
                    .tags(tags)
                    .register(registry);
            listener.outcomes.forEach((outcome, count) -> FunctionCounter.builder(
                            "sluice.listener.messages", count, LongAdder::sum)
                    .tags(tags.and("outcome", outcome.name().toLowerCase(Locale.ROOT)))
                    .register(registry));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    static class HealthOnSpringBoot3 {
        @Bean
        HealthIndicator sluiceHealthIndicator(ListenerRegistry listeners) {
            return () -> Health.status(listeners.isHealthy() ? "UP" : "DOWN")
                    .withDetails(listeners.states())
                    .build();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(org.springframework.boot.health.contributor.HealthIndicator.class)
    static class HealthOnSpringBoot4 {
        @Bean
        org.springframework.boot.health.contributor.HealthIndicator sluiceHealthIndicator(ListenerRegistry listeners) {
            return () -> org.springframework.boot.health.contributor.Health.status(
                            listeners.isHealthy() ? "UP" : "DOWN")
                    .withDetails(listeners.states())
                    .build();
        }
    }
}
