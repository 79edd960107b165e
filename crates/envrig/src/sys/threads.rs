//! Doing two things at once.

use std::sync::Mutex;
use std::thread;

/// Runs `other` on a thread while this one runs `own`. A caller that can have no thread runs it afterwards.
pub(crate) fn beside<A: Send, B>(other: impl FnOnce() -> A + Send, own: impl FnOnce() -> B) -> (A, B) {
    let other = Mutex::new(Some(other));
    let run_other = || {
        let other = other.lock().ok().and_then(|mut slot| slot.take());
        other.expect("it runs only once")()
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().name("envrig".into()).spawn_scoped(scope, run_other);
        let of_own = own();
        let of_other = match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => run_other(),
        };
        (of_other, of_own)
    })
}
