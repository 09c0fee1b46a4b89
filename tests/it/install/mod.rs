mod commands;
mod copying;
mod discovery;
mod git_sources;
#[cfg(unix)]
mod hostile;
mod ignoring;
mod instructions;
mod parsing;
mod plugins;
mod references;
mod rendering;
mod round_trip;
mod trust;
mod windows;
