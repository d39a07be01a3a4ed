package minicluster.accumulo;

/** Instantiates plug-ins by name. A host has one class path, whatever context a table names. */
final class Classes {
    private final ClassLoader loader;

    Classes(ClassLoader loader) {
        this.loader = loader;
    }

    <T> T instantiate(String name, Class<T> base) throws ReflectiveOperationException {
        return loader.loadClass(name).asSubclass(base).getDeclaredConstructor().newInstance();
    }

    boolean canInstantiate(String name, String base) {
        try {
            instantiate(name, loader.loadClass(base));
            return true;
        } catch (ReflectiveOperationException | ClassCastException failure) {
            IteratorHost.LOG.warn("Cannot instantiate {} as a {}", name, base, failure);
            return false;
        }
    }
}
