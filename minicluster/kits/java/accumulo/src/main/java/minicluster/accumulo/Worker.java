package minicluster.accumulo;

import static minicluster.accumulo.Outgoing.Kind.DONE;
import static minicluster.accumulo.Outgoing.Kind.FAILED;

import java.io.IOException;

/** Serves the jobs of one connection, one after the other. */
final class Worker {
    private final Link link;
    private final Classes classes;

    /** A job has at most one of these. */
    private Stack stack;

    private BulkFiles files;

    Worker(Link link, Classes classes) {
        this.link = link;
        this.classes = classes;
    }

    /** Ends with an exception when the connection does. */
    void run() throws IOException {
        try {
            while (true) {
                Incoming request = link.nextRequest();
                if (request.kind == Incoming.Kind.OPEN) {
                    stack = new Stack(request, link.serverOfJob(), classes);
                } else if (request.kind == Incoming.Kind.END) {
                    endJob();
                } else {
                    link.beginReply();
                    link.reply(attempt(request));
                }
            }
        } finally {
            endJob();
        }
    }

    private Outgoing attempt(Incoming request) {
        try {
            return serve(request);
        } catch (Exception | Error failure) {
            // An iterator's failed assertion or missing class is an error, and fails only its job.
            IteratorHost.LOG.error("A job of the iterator host has failed", failure);
            boolean isRetried = failure instanceof IOException && stack != null && stack.isScan();
            return new Outgoing(FAILED).flag(isRetried).string(describe(failure));
        }
    }

    private Outgoing serve(Incoming request) throws IOException, ReflectiveOperationException {
        switch (request.kind) {
            case SEEK:
                return stack.seek(request);
            case NEXT:
                return files == null ? stack.next(request) : files.next(request);
            case CHECK_CLASS:
                return new Outgoing(DONE)
                        .flag(classes.canInstantiate(request.string(), request.string()));
            case CHECK_CONSTRAINTS:
                return Constraints.check(request, classes);
            case OPEN_FILES:
                files = new BulkFiles(request.string());
                return files.describe();
            case REMOVE_FILES:
                BulkFiles.remove(request.string());
                return new Outgoing(DONE);
            case WRITE_FILE:
                return new Outgoing(DONE)
                        .string(OfflineFiles.write(request.string(), link.serverOfJob()));
            default:
                throw new IllegalStateException("an answer has come to no question");
        }
    }

    private void endJob() {
        link.endJob();
        if (files != null) {
            files.close();
        }
        stack = null;
        files = null;
    }

    private static String describe(Throwable failure) {
        StackTraceElement[] frames = failure.getStackTrace();
        String text = frames.length == 0 ? failure.toString() : failure + " at " + frames[0];
        return failure.getCause() == null ? text : text + "; caused by " + failure.getCause();
    }
}
