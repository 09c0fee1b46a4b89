//! Lets the tests break any one write. Release builds have none of it.

/// Called before every write. `SKILLFOUNDRY_FAULT=error:N` fails the Nth, `abort:N` dies there,
/// and `pause:N` waits there for a line on stdin.
#[cfg(debug_assertions)]
#[expect(clippy::disallowed_methods, clippy::exit, reason = "it stands in for the world outside")]
pub(crate) fn before_write() -> std::io::Result<()> {
    use std::io::Write;
    use std::sync::LazyLock;
    use std::sync::atomic::{AtomicUsize, Ordering};

    static FAULT: LazyLock<String> =
        LazyLock::new(|| std::env::var("SKILLFOUNDRY_FAULT").unwrap_or_default());
    static WRITES: AtomicUsize = AtomicUsize::new(1);
    let Some((kind, at)) = FAULT.split_once(':') else { return Ok(()) };
    if at.parse() != Ok(WRITES.fetch_add(1, Ordering::SeqCst)) {
        return Ok(());
    }
    std::io::stderr().write_all(b"injected fault\n")?;
    match kind {
        "abort" => std::process::exit(137),
        "pause" => std::io::stdin().read_line(&mut String::new()).map(drop),
        _ => Err(std::io::ErrorKind::StorageFull.into()),
    }
}

#[cfg(not(debug_assertions))]
pub(crate) fn before_write() -> std::io::Result<()> {
    Ok(())
}
