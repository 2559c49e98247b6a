package sluice.spring;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ReflectionUtils;
import sluice.worker.SluiceMessage;
import sluice.worker.SluiceOutcome;

/** A {@link SluiceListener} method: how a message becomes its arguments, and the call itself. */
final class ListenerMethod {
    /** A message, and its payload as the method takes it. */
    record Mapped(SluiceMessage message, Object payload) {}

    private final Object bean;
    private final Method invocable;
    private final boolean batched;
    private final ResolvableType payloadType;
    private final JsonMapping json;

    /** @throws IllegalArgumentException if the method cannot be a listener */
    ListenerMethod(Object bean, Method method, boolean batched, JsonMapping json) {
        this.bean = bean;
        this.batched = batched;
        this.json = json;
        Class<?> result = method.getReturnType();
        if (Future.class.isAssignableFrom(result)
                || CompletionStage.class.isAssignableFrom(result)
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(result) != null
                || AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(method.getDeclaringClass(), Async.class)) {
            throw new IllegalArgumentException(
                    "It must finish its work before it returns, since returning acks the message. For parallel work, set concurrency.");
        }
        int count = method.getParameterCount();
        if (count < 1 || count > 2 || (count == 2 && parameter(method, 1).toClass() != SluiceMessage.class)) {
            throw new IllegalArgumentException("It must take the payload, and may take a SluiceMessage after it.");
        }
        payloadType = parameter(method, 0);
        // Called on the proxy, so that advice such as @Transactional has ended by the time of the ack.
        invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
        ReflectionUtils.makeAccessible(invocable);
    }

    /** The type that a parameter has for one message. */
    private ResolvableType parameter(Method method, int index) {
        ResolvableType type = ResolvableType.forMethodParameter(method, index, AopUtils.getTargetClass(bean));
        if (batched && type.toClass() != List.class) {
            throw new IllegalArgumentException("With a batchSize, each of its parameters must be a List.");
        }
        return batched ? type.getGeneric() : type;
    }

    Mapped map(SluiceMessage message) throws IOException {
        Class<?> type = payloadType.toClass();
        Object payload;
        if (type == SluiceMessage.class) {
            payload = message;
        } else if (type == byte[].class) {
            payload = message.payload();
        } else if (type == String.class) {
            payload = message.text();
        } else {
            payload = json.read(message.payload(), resolved(payloadType));
        }
        if (payload == null) {
            throw SluiceOutcome.REJECT.because("The payload is JSON's null.");
        }
        return new Mapped(message, payload);
    }

    /** Jackson would read a superclass's type variable as a map. */
    private static Type resolved(ResolvableType type) {
        return type.getType() instanceof TypeVariable ? type.toClass() : type.getType();
    }

    void call(List<Mapped> batch) throws Exception {
        Object[] arguments = batched
                ? new Object[] {
                    new ArrayList<>(batch.stream().map(Mapped::payload).toList()),
                    batch.stream().map(Mapped::message).toList()
                }
                : new Object[] {batch.get(0).payload(), batch.get(0).message()};
        try {
            invocable.invoke(bean, Arrays.copyOf(arguments, invocable.getParameterCount()));
        } catch (InvocationTargetException e) {
            ReflectionUtils.rethrowException(e.getTargetException());
        }
    }
}
