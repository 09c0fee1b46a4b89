//! A project and a home folder as release 0.1.0 left them. `tests/released/make.sh` says what is in them.
//!
//! The archive is text: each file is a line `=== MODE PATH`, its content, and a newline. A git
//! repository is stored as `NAME.history`, in the format of `git fast-export`. These placeholders
//! stand for what depends on the place and time of unpacking:
//!
//! | Placeholder | Value |
//! |---|---|
//! | `@ROOT@` | The sandbox's folder |
//! | `@KEY PATH@` | The name of the user's data folder for the project at PATH |
//! | `@DIGEST PATH@` | The digest of the file at PATH, which holds `@ROOT@` |
//! | `@SEAL@` | The seal on the gate's evidence |
//! | `@LATER@` | The end of the story's lease |

use std::fs::File;

use jiff::{SignedDuration, Timestamp};
use regex::{Captures, Regex};
use skillfoundry::base::digest::Digest;

use super::{Run, Sandbox};

const ARCHIVE: &str = include_str!("../../released/0.1.0.txt");

impl Sandbox {
    /// The project has `deploy`, `manual` and the agent `critic` from the repository `../team`,
    /// `tips` from the folder `../pack`, and its own `house`. The library has `notes`, from `~/pack`.
    /// `../token` holds the token of the claimed story.
    pub fn released() -> Self {
        let sandbox = Self::new();
        let root = sandbox.root.display().to_string();
        let key = Regex::new("@KEY ([^@]+)@").unwrap();
        let later = Timestamp::now() + SignedDuration::from_hours(1);
        let archive = format!("\n{}", ARCHIVE.strip_suffix('\n').unwrap())
            .replace("@ROOT@", &root)
            .replace("@LATER@", &later.to_string());
        let archive = key.replace_all(&archive, |found: &Captures| {
            Digest::exact(format!("{root}/{}", &found[1]).as_bytes()).to_string()[..32].to_owned()
        });
        sandbox.unpack(&archive);
        sandbox.seal_evidence();
        sandbox.import_history("project");
        sandbox.import_history("team");
        sandbox.git(&format!(
            "config --global url.file://{root}/team.insteadOf file:///released/team"
        ));
        sandbox
    }

    fn unpack(&self, archive: &str) {
        let mut files = Vec::new();
        for entry in archive.split("\n=== ").skip(1) {
            let (heading, content) = entry.split_once('\n').unwrap();
            let (mode, path) = heading.split_once(' ').unwrap();
            files.push((path, u32::from_str_radix(mode, 8).unwrap(), content));
        }
        let digest = Regex::new("@DIGEST ([^@]+)@").unwrap();
        for (path, mode, content) in &files {
            let content = digest.replace_all(content, |found: &Captures| {
                let (.., content) = files.iter().find(|(path, ..)| **path == found[1]).unwrap();
                Digest::exact(content.as_bytes()).to_string()
            });
            self.write(&format!("../{path}"), &*content);
            self.set_mode(&format!("../{path}"), *mode);
        }
    }

    /// Release 0.1.0 sealed the project's path and the compact JSON of the results.
    fn seal_evidence(&self) {
        let file = ".skillfoundry/local/evidence.json";
        let evidence: serde_json::Value = serde_json::from_str(&self.read(file)).unwrap();
        let project = self.root.join("project").display().to_string();
        let seal = Digest::of_all([project, evidence["results"].to_string()]);
        self.edit(file, "@SEAL@", &seal.to_string());
    }

    fn import_history(&self, name: &str) {
        let history = format!("../{name}.history");
        self.git(&format!("-C ../{name} init -q"));
        let mut import = self.program("git");
        import.args(["-C", &format!("../{name}"), "fast-import", "--quiet"]);
        Run::of(import.stdin(File::open(self.path(&history)).unwrap())).ok();
        self.git(&format!("-C ../{name} reset -q"));
        self.delete(&history);
    }
}
