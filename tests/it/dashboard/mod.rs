//! `skillfoundry dashboard`, over HTTP. `tests/browser` drives it in a browser.

mod actions;
mod guards;
mod pages;
mod review;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use crate::support::Sandbox;

struct Dashboard {
    process: Child,
    /// Such as `127.0.0.1:4317`.
    host: String,
    token: String,
}

#[derive(Debug)]
struct Page {
    status: u16,
    headers: String,
    body: String,
}

/// A form's address, and its fields.
#[derive(Debug, Clone)]
struct Form {
    action: String,
    fields: Vec<(String, String)>,
}

impl Dashboard {
    fn start(sandbox: &Sandbox) -> Self {
        Self::from_command(&mut sandbox.command(&["dashboard", "--port", "0", "--no-open"]))
    }

    fn from_command(command: &mut Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let address =
            BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) =
            address.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { process, host: host.to_owned(), token: token.to_owned() }
    }

    /// `headers` are whole lines. No other is sent.
    fn send(&self, request: &str, headers: &[&str], body: &str) -> Page {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_mins(1))).unwrap();
        let text = format!("{request} HTTP/1.0\r\n{}\r\n\r\n{body}", headers.join("\r\n"));
        stream.write_all(text.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        let (headers, body) = response.split_once("\r\n\r\n").unwrap();
        Page { status: headers[9..12].parse().unwrap(), headers: headers.into(), body: body.into() }
    }

    fn host_header(&self) -> String {
        format!("Host: {}", self.host)
    }

    fn cookie_header(&self) -> String {
        format!("Cookie: skillfoundry-{}={}", self.host.split(':').nth(1).unwrap(), self.token)
    }

    fn fetch(&self, address: &str) -> Page {
        self.send(&format!("GET {address}"), &[&self.host_header(), &self.cookie_header()], "")
    }

    /// A page that must be there, once the sources have been checked.
    #[track_caller]
    fn get(&self, address: &str) -> Page {
        for _ in 0..3000 {
            let page = self.fetch(address).is(200);
            if !page.body.contains("Checking") {
                return page;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("{address} is still checking");
    }

    /// A page of the sandbox's own project. `query` starts with `&`.
    #[track_caller]
    fn view(&self, path: &str, query: &str) -> Page {
        let id = &self.get("/").all(r#"project=(\w+)">project<"#)[0];
        self.get(&format!("{path}?project={id}{query}"))
    }

    fn post_with(&self, form: &Form, headers: &[&str]) -> Page {
        let field = |(name, value): &(String, String)| {
            format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))
        };
        let body = form.fields.iter().map(field).collect::<Vec<_>>().join("&");
        let length = format!("Content-Length: {}", body.len());
        let own = [&self.host_header(), &length, "Content-Type: application/x-www-form-urlencoded"];
        self.send(&format!("POST {}", form.action), &[&own, headers].concat(), &body)
    }

    fn post(&self, form: &Form) -> Page {
        self.post_with(form, &[&self.cookie_header(), &format!("Origin: http://{}", self.host)])
    }

    /// Sends a form that must be taken, and gives the page that follows.
    #[track_caller]
    fn submit(&self, form: &Form) -> Page {
        self.get(self.post(form).is(303).header("location"))
    }

    /// Sends a form that must be refused as stale, and change nothing.
    #[track_caller]
    fn refuse(&self, sandbox: &Sandbox, form: &Form) -> Page {
        let before = sandbox.snapshot(".");
        let page = self.post(form).is(409).has("has changed since");
        assert!(before == sandbox.snapshot("."));
        page
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Page {
    #[track_caller]
    fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    #[track_caller]
    fn has(self, text: &str) -> Self {
        assert!(unescape(&self.body).contains(text), "no {text:?} in {}", self.body);
        self
    }

    #[track_caller]
    fn lacks(self, text: &str) -> Self {
        assert!(!unescape(&self.body).contains(text), "{text:?} in {}", self.body);
        self
    }

    #[track_caller]
    fn header(&self, name: &str) -> &str {
        let value = self.headers.lines().find_map(|it| it.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_else(|| panic!("no {name} in {}", self.headers))
    }

    /// The first group of each match.
    fn all(&self, pattern: &str) -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(&self.body).map(|it| unescape(&it[1])).collect()
    }

    /// The first form that has a button whose label starts so.
    #[track_caller]
    fn form(&self, label: &str) -> Form {
        let button = Regex::new(&format!("<button[^>]*>{label}")).unwrap();
        let forms = self.body.split("<form").skip(1).filter_map(|it| it.split("</form>").next());
        let found = forms.into_iter().find(|form| button.is_match(form));
        let html = found.unwrap_or_else(|| panic!("no {label:?} in {}", self.body));
        let hidden = Regex::new(r#"type="hidden" name="(\w+)" value="([^"]*)""#).unwrap();
        Form {
            action: unescape(html.split("action=\"").nth(1).unwrap().split('"').next().unwrap()),
            fields: hidden.captures_iter(html).map(|it| (it[1].into(), unescape(&it[2]))).collect(),
        }
    }
}

impl Form {
    fn with(&self, name: &str, value: &str) -> Self {
        let mut form = self.clone();
        form.fields.push((name.to_owned(), value.to_owned()));
        form
    }
}

fn unescape(html: &str) -> String {
    let entities = [("&#x2f;", "/"), ("&#x27;", "'"), ("&quot;", "\""), ("&amp;", "&")];
    entities.iter().fold(html.to_owned(), |text, (entity, plain)| text.replace(entity, plain))
}

/// Adds an approved PRD with two stories, of which the second needs the first.
fn add_stories(sandbox: &Sandbox) {
    sandbox.write(
        "genesis/2027-01-02-calc.md",
        "---\ntitle: Calculator\napproved: 2027-01-02\n---\n\n## Problem\n\nSums are done by hand.\n\n\
         ## Requirements\n\n- FR-1: Add.\n- FR-2: Multiply.\n\n## Acceptance criteria\n\n\
         - AC-1 (FR-1): 1 and 2 give 3.\n- AC-2 (FR-2): 2 and 3 give 6.\n\n## Out of scope\n\n- Fractions.\n",
    );
    sandbox.write("src/add.py", "def add(a, b):\n    return a + b\n");
    sandbox.write("src/main.py", "from add import add\n\nadd(1, 2)\n");
    sandbox.run("story new calc Add --ac AC-1 --file src/add.py --verify true").ok();
    sandbox.run("story new calc Times --ac AC-2 --file src/times.py --verify true --depends-on STORY-001").ok();
    sandbox.commit(".");
}
