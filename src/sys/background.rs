//! Work that goes on while the caller waits for something else, such as a test run.

use std::sync::mpsc::channel;
use std::thread::JoinHandle;
use std::time::Duration;

/// Long enough to start a program. Until then, work in the background would only delay it.
pub(crate) const HEAD_START: Duration = Duration::from_millis(50);

/// Dropping it waits for the work to end, and drops its result.
pub(crate) struct Background<T>(Option<JoinHandle<T>>);

impl<T: Send + 'static> Background<T> {
    pub(crate) fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Some(std::thread::spawn(work)))
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.0.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub(crate) fn wait(mut self) -> T {
        let thread = self.0.take().expect("it is waited for only once");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            let _ = thread.join();
        }
    }
}

/// Does two things at once that mostly wait, as for git, and so would block a thread of rayon's.
pub(crate) fn both<A: Send, B>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let a = scope.spawn(a);
        let b = b();
        (a.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), b)
    })
}

/// The same, where `main` starts a program and waits for it. `side` begins once `main` has had
/// its [`HEAD_START`], or has ended.
pub(crate) fn meanwhile<A, B: Send>(
    main: impl FnOnce() -> A,
    side: impl FnOnce() -> B + Send,
) -> (A, B) {
    let (running, ended) = channel::<()>();
    let (side, main) = both(
        move || {
            let _ = ended.recv_timeout(HEAD_START);
            side()
        },
        move || {
            let _running = running;
            main()
        },
    );
    (main, side)
}
