package minicluster.hbase;

import static net.bytebuddy.matcher.ElementMatchers.isDeclaredBy;
import static net.bytebuddy.matcher.ElementMatchers.isPublic;
import static net.bytebuddy.matcher.ElementMatchers.isToString;
import static net.bytebuddy.matcher.ElementMatchers.not;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.ClassFileVersion;
import net.bytebuddy.description.modifier.Visibility;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import net.bytebuddy.dynamic.scaffold.subclass.ConstructorStrategy;
import net.bytebuddy.implementation.InvocationHandlerAdapter;
import org.objenesis.ObjenesisHelper;

/**
 * Makes an object that passes for one of HBase's servers.
 *
 * <p>Tests get at a server's name and life through classes like {@code HRegionServer}. This jar has
 * an outline of each, but a test that also has {@code hbase-server} may load the real one. So a
 * facade is a subclass of whichever was loaded, made at run time, and no constructor runs for it.
 */
public final class Facade {
    private static final String HANDLER = "minicluster$handler";
    private static final ClassValue<Class<?>> SUBCLASSES =
            new ClassValue<Class<?>>() {
                @Override
                protected Class<?> computeValue(Class<?> type) {
                    return new ByteBuddy(ClassFileVersion.JAVA_V8)
                            .subclass(type, ConstructorStrategy.Default.NO_CONSTRUCTORS)
                            .defineField(HANDLER, InvocationHandler.class, Visibility.PUBLIC)
                            .method(
                                    isPublic()
                                            .and(not(isDeclaredBy(Object.class)))
                                            .or(isToString()))
                            .intercept(InvocationHandlerAdapter.toField(HANDLER))
                            .make()
                            .load(type.getClassLoader(), ClassLoadingStrategy.Default.WRAPPER)
                            .getLoaded();
                }
            };

    private Facade() {}

    /** Each method goes to the target's public method of that signature. Without one it throws. */
    public static <T> T of(Class<T> type, Object target) {
        InvocationHandler handler =
                (facade, method, arguments) -> {
                    try {
                        return target.getClass()
                                .getMethod(method.getName(), method.getParameterTypes())
                                .invoke(target, arguments);
                    } catch (NoSuchMethodException missing) {
                        throw Unsupported.internals(type.getSimpleName() + "." + method.getName());
                    } catch (InvocationTargetException thrown) {
                        throw thrown.getCause();
                    }
                };
        Object facade = ObjenesisHelper.newInstance(SUBCLASSES.get(type));
        try {
            facade.getClass().getField(HANDLER).set(facade, handler);
        } catch (ReflectiveOperationException failure) {
            throw new AssertionError(failure);
        }
        return type.cast(facade);
    }
}
