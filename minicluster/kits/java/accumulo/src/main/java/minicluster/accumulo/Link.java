package minicluster.accumulo;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.Socket;

/**
 * One connection to the cluster, which runs one job at a time. The other end is in the cluster's
 * {@code front_end/accumulo/host}.
 *
 * <p>The server sends a request, and then answers questions until it has the reply. An iterator may
 * ask from threads of its own, so a question waits until the server is listening, and fails once
 * its job is over.
 */
final class Link {
    /** The questions of one job. */
    interface Server {
        Incoming ask(Outgoing question) throws IOException;
    }

    private final DataInputStream input;
    private final OutputStream output;
    private boolean isServerListening;
    private long jobsEnded;

    Link(Socket socket) throws IOException {
        input = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        output = socket.getOutputStream();
    }

    Incoming nextRequest() throws IOException {
        return Incoming.read(input);
    }

    /** Lets questions be asked until the {@linkplain #reply reply}. */
    synchronized void beginReply() {
        isServerListening = true;
        notifyAll();
    }

    synchronized void reply(Outgoing reply) throws IOException {
        isServerListening = false;
        reply.write(output);
    }

    synchronized void endJob() {
        jobsEnded++;
        notifyAll();
    }

    synchronized Server serverOfJob() {
        long job = jobsEnded;
        return question -> ask(job, question);
    }

    private synchronized Incoming ask(long job, Outgoing question) throws IOException {
        try {
            while (job == jobsEnded && !isServerListening) {
                wait();
            }
        } catch (InterruptedException interruption) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
        if (job != jobsEnded) {
            throw new IOException("the batch or the compaction that this source was for has ended");
        }
        question.write(output);
        return Incoming.read(input);
    }
}
