//! What asks a running cluster to stop.

use std::{io, thread};

use tokio::sync::oneshot;

/// Resolves at the first signal to stop after this call, or `with_stdin`, when standard input ends.
pub(super) fn requested(with_stdin: bool) -> io::Result<impl Future<Output = ()>> {
    let (signalled, (ended, end_of_input)) = (signalled()?, oneshot::channel());
    if with_stdin {
        // Not tokio's stdin, whose read would keep the runtime from shutting down.
        thread::Builder::new().spawn(|| ended.send(io::copy(&mut io::stdin(), &mut io::sink())))?;
    }
    Ok(async move {
        tokio::select! {
            biased;
            () = signalled => {}
            Ok(_) = end_of_input => {}
        }
    })
}

#[cfg(unix)]
fn signalled() -> io::Result<impl Future<Output = ()>> {
    use std::task::Poll;

    use tokio::signal::unix::{SignalKind, signal};

    // Once this has a handler, a write beyond `ulimit -f` fails as on a full disk, and does not end the process.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate(), SignalKind::quit()];
    kinds.extend((!is_under_nohup()).then(SignalKind::hangup));
    let mut signals = kinds.into_iter().map(signal).collect::<io::Result<Vec<_>>>()?;
    Ok(std::future::poll_fn(move |cx| {
        let has_come = signals.iter_mut().any(|signal| signal.poll_recv(cx).is_ready());
        if has_come { Poll::Ready(()) } else { Poll::Pending }
    }))
}

/// Whether the parent has had SIGHUP ignored, which a handler would undo. Only Linux tells.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    ignored
        .and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok())
        .is_some_and(|mask| mask & 1 == 1)
}

#[cfg(windows)]
fn signalled() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
