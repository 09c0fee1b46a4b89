//! The dashboard's pages, with 100 projects, of which one has 10,000 skills.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::inputs;
use super::workbench::{Background, OURS, Workbench, median, time};

const PROJECTS: usize = 100;
const SKILLS: usize = 10_000;
const ROUNDS: usize = 7;
const TARGET_MS: f64 = 300.0;

/// `LARGE` stands for the id of the project with many skills.
const PAGES: [(&str, &str); 12] = [
    ("Projects", "/?"),
    ("The large project", "/project?project=LARGE"),
    ("Its update", "/update?project=LARGE"),
    ("Its library", "/library?project=LARGE"),
    ("A search of it", "/library?project=LARGE&q=deploy+config"),
    ("An edited item", "/library/item?project=LARGE&item=skill:skill-7"),
    ("Review, of all projects", "/review?"),
    ("Its second page, with the large project's conflict", "/review?page=2"),
    ("Runs, of all projects", "/runs?"),
    ("Health, of the large project", "/health?project=LARGE"),
    ("Health, of all projects", "/health?project=global"),
    ("The large project's code map", "/health/map?project=LARGE"),
];

pub(crate) fn run(filter: &str) {
    if !"dashboard".contains(filter) {
        return;
    }
    let bench = Workbench::empty();
    add_projects(&bench);
    bench.settle();
    let server = Server::start(&bench);
    // The sources are compared in the background, once, before the first page is complete.
    let started = Instant::now();
    while server.get("/?").contains("Checking…") {
        std::thread::sleep(Duration::from_millis(500));
    }
    let surveyed = started.elapsed().as_secs_f64();
    let projects = server.get("/?");
    let before_name = projects.split("\">large</a>").next().unwrap();
    let large = before_name.rsplit('=').next().unwrap();

    println!("\n| Dashboard page | First | Median | Under {TARGET_MS} ms |\n|---|--:|--:|---|");
    for (name, address) in PAGES {
        let once = |_| {
            let start = Instant::now();
            server.get(&address.replace("LARGE", large));
            start.elapsed()
        };
        let times: Vec<Duration> = (0..ROUNDS).map(once).collect();
        let first = times[0].as_millis();
        let usual = median(times);
        let verdict = if usual < TARGET_MS { "yes" } else { "no" };
        println!("| {name} | {first} ms | {usual:.0} ms | {verdict} |");
    }
    println!("\nAfter the start, every project's pins were known within {surveyed:.1} s.");
}

/// Each is a repository with a PRD. The small ones are a release behind, and every tenth has a conflict.
fn add_projects(bench: &Workbench) {
    let commit = |folder: &str| {
        for args in ["init -q", "add -A", "commit -q -m change"] {
            bench.time(folder, "git", args);
        }
    };
    let add = |name: &str, pack: &str| {
        let folder = format!("code/{name}");
        let url = format!("file://{}", bench.path(pack).display());
        let source = format!("[sources.pack]\ngit = '{url}'\nversion = '^1'\n");
        let manifest = format!("platforms = ['claude', 'codex']\n{source}");
        bench.write(&format!("{folder}/skillfoundry.toml"), manifest);
        bench.write(&format!("{folder}/src/main.py"), "def main():\n    return 1\n");
        bench.time(&folder, OURS, "sync");
        bench.time(&folder, OURS, "prd new Export");
        commit(&folder);
    };
    for (pack, skills) in [("pack", 20), ("large-pack", SKILLS)] {
        inputs::skills(bench, pack, skills);
        commit(pack);
        bench.time(pack, "git", "tag v1.0.0");
    }
    add("large", "large-pack");
    for number in 1..PROJECTS {
        add(&number.to_string(), "pack");
    }
    for pack in ["pack", "large-pack"] {
        inputs::change_skills(bench, pack, 20, 2, "Upstream's new line.");
        commit(pack);
        bench.time(pack, "git", "tag v1.1.0");
    }
    for number in (1..PROJECTS).step_by(10) {
        inputs::change_skills(bench, &format!("code/{number}/.claude"), 1, 1, "A line of mine.");
    }
    inputs::change_skills(bench, "code/large/.claude", 8, 7, "A line of mine.");
    let mut fetch = bench.command(".", OURS, "update --all --dry-run");
    time(fetch.stdout(File::create(bench.path("output")).unwrap()), &[0, 1]);
}

struct Server {
    _process: Background,
    host: String,
    token: String,
}

impl Server {
    fn start(bench: &Workbench) -> Self {
        let mut command = bench.command(".", OURS, "dashboard --port 0 --no-open");
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let address =
            BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) = address.trim_start_matches("http://").split_once("/?").unwrap();
        Self { _process: Background(process), host: host.to_owned(), token: token.to_owned() }
    }

    fn get(&self, address: &str) -> String {
        let Self { host, token, .. } = self;
        let mut stream = TcpStream::connect(host).unwrap();
        let request = format!("GET {address}&{token} HTTP/1.0\r\nHost: {host}\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        assert!(response.starts_with("HTTP/1.0 200"), "{address}: {response}");
        response
    }
}
