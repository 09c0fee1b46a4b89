mod commands;
mod copying;
mod discovery;
mod git_sources;
#[cfg(unix)]
mod hostile;
mod instructions;
mod parsing;
mod rendering;
mod round_trip;
mod windows;
