//! The terminal that the server was started in: the link, new links, and the end.

use std::io::{self, BufRead, Write};
use std::time::Instant;

use tokio::sync::mpsc;

use super::{Server, Start, browser, link};
use crate::output::text::{DIM, WARN, paint};
use crate::output::{self, Failure, Outcome};

/// Prints a link now and at each Enter, until the process is told to end.
pub async fn attend(server: &Server, start: &Start<'_>) -> Outcome {
    let cannot_attend = |error: io::Error| Failure::new(format!("cannot listen to the terminal: {error}"));
    let mut ended = std::pin::pin!(told_to_end().map_err(cannot_attend)?);
    let mut lines = lines().map_err(cannot_attend)?;
    let link = new_link(server)?;
    output::print_bytes(format!("{link}\n").as_bytes())?;
    let is_quiet = start.is_quiet;
    let say = move |text: String| drop((!is_quiet).then(|| writeln!(anstream::stderr(), "{text}")));
    say(paint(DIM, "The link works once, for 60 seconds. Press Enter for a new one, or Ctrl-C to stop."));
    if start.opens_browser {
        let complain =
            move |error| say(format!("envrig: {} no browser opened ({error}). Use the link", paint(WARN, "warning:")));
        match browser::open(&link, complain) {
            Ok(redirect) => server.links.keep_while_valid(redirect),
            Err(error) => complain(error),
        }
    }
    loop {
        tokio::select! {
            () = &mut ended => return Ok(0),
            // The reader of stdout may have wanted only the first line.
            Some(()) = lines.recv() => drop(output::print_bytes(format!("{}\n", new_link(server)?).as_bytes())),
            () = tokio::time::sleep(link::LIFETIME) => server.links.expire(Instant::now()),
        }
    }
}

fn new_link(server: &Server) -> Result<String, Failure> {
    Ok(format!("http://{}/#{}", server.address, server.links.issue(Instant::now())?))
}

/// One message for each line on stdin. Its end does not end the server, which may have been started without one.
fn lines() -> io::Result<mpsc::Receiver<()>> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::Builder::new().spawn(move || {
        fail_to_read_in_the_background();
        loop {
            match io::stdin().lock().skip_until(b'\n') {
                Ok(1..) if sender.blocking_send(()).is_ok() => {}
                #[cfg(unix)]
                Err(error) if error.raw_os_error() == Some(libc::EIO) => {
                    std::thread::sleep(std::time::Duration::from_millis(500));
                }
                _ => return,
            }
        }
    })?;
    Ok(receiver)
}

/// Otherwise this thread's read would stop the whole of `envrig ui &`.
fn fail_to_read_in_the_background() {
    // SAFETY: the set is initialised before it is used, and only this thread's mask changes.
    #[cfg(unix)]
    unsafe {
        let mut signals = std::mem::MaybeUninit::uninit();
        libc::sigemptyset(signals.as_mut_ptr());
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGTTIN);
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}

/// The handlers are in place when this returns.
#[cfg(unix)]
fn told_to_end() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    // SAFETY: ignoring a signal installs no handler.
    let is_under_nohup = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) } == libc::SIG_IGN;
    let mut hang_up = signal(SignalKind::hangup())?;
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hang_up.recv(), if !is_under_nohup => {}
        }
    })
}

#[cfg(windows)]
fn told_to_end() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let (mut interrupt, mut broken, mut closed) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = broken.recv() => {}
            _ = closed.recv() => {}
        }
    })
}
