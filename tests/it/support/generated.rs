//! Files in the repository that are made from the code.

use std::fs;
use std::path::Path;

use skillfoundry::base::text::to_lf;

/// Fails unless the file holds `text`. With `SKILLFOUNDRY_BLESS=1`, writes it instead.
#[track_caller]
#[expect(clippy::disallowed_methods, reason = "the developer sets this for the test run")]
pub fn assert_current(path_from_repo_root: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path_from_repo_root);
    let saved = fs::read_to_string(&path).unwrap_or_default();
    if to_lf(&saved) == text {
        return;
    }
    if std::env::var_os("SKILLFOUNDRY_BLESS").is_some_and(|value| value == "1") {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        return fs::write(path, text).unwrap();
    }
    let changes = similar::TextDiff::from_lines(saved.as_str(), text).unified_diff().to_string();
    panic!(
        "`{path_from_repo_root}` is out of date\n{changes}\n\
         hint: run the tests with `SKILLFOUNDRY_BLESS=1` to rewrite it"
    );
}
