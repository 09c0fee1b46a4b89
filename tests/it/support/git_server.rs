//! Servers on loopback. Each has a port of its own, and stops when it is dropped.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use super::Sandbox;

/// The user and password that [`Server::http`] accepts.
pub(crate) const USER: &str = "reader";
pub(crate) const PASSWORD: &str = "open-sesame";
const AUTHORIZATION: &str = "Basic cmVhZGVyOm9wZW4tc2VzYW1l";

pub(crate) struct Server {
    scheme: &'static str,
    address: SocketAddr,
    connections: Arc<AtomicUsize>,
    stopped: Arc<AtomicBool>,
}

impl Server {
    /// `git daemon` for the repositories beside the project: `../kit` is at `url("kit")`.
    pub(crate) fn daemon(sandbox: &Sandbox) -> Self {
        Self::cut_off(sandbox, u64::MAX)
    }

    /// The same, but it hangs up after sending so many bytes on one connection.
    pub(crate) fn cut_off(sandbox: &Sandbox, bytes: u64) -> Self {
        let git = ServerGit::new(sandbox);
        Self::start("git", move |mut client| {
            let base = format!("--base-path={}", git.root.display());
            let mut daemon = git.command(&["daemon", "--inetd", "--export-all", &base]).spawn()?;
            let (mut requests, mut stdin) = (client.try_clone()?, daemon.stdin.take().unwrap());
            let relay = std::thread::spawn(move || pass_on(&mut requests, &mut stdin));
            pass_on(&mut daemon.stdout.take().unwrap().take(bytes), &mut client);
            let _ = client.shutdown(Shutdown::Write);
            relay.join().unwrap();
            daemon.wait().map(drop)
        })
    }

    /// The same repositories over http. It answers 401 to all but [`USER`] with [`PASSWORD`].
    pub(crate) fn http(sandbox: &Sandbox) -> Self {
        let git = ServerGit::new(sandbox);
        Self::start("http", move |mut client| {
            let request = Request::read(&client)?;
            if request.header("authorization") != AUTHORIZATION {
                let challenge = "WWW-Authenticate: Basic realm=\"git\"\r\nContent-Length: 0";
                return respond(&mut client, "401 Unauthorized", format!("{challenge}\r\n\r\n"));
            }
            let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
            let mut backend = git.command(&["http-backend"]);
            backend.env("GIT_PROJECT_ROOT", &git.root).env("GIT_HTTP_EXPORT_ALL", "1");
            backend.env("REQUEST_METHOD", &request.method);
            backend.env("PATH_INFO", path).env("QUERY_STRING", query);
            backend.env("CONTENT_TYPE", request.header("content-type"));
            backend.env("HTTP_CONTENT_ENCODING", request.header("content-encoding"));
            backend.env("GIT_PROTOCOL", request.header("git-protocol"));
            let mut backend = backend.spawn()?;
            backend.stdin.take().unwrap().write_all(&request.body)?;
            let answer = backend.wait_with_output()?.stdout;
            let is_absent = answer.starts_with(b"Status: 404");
            respond(&mut client, if is_absent { "404 Not Found" } else { "200 OK" }, answer)
        })
    }

    /// The files beside the project, from a web server that knows nothing of git.
    pub(crate) fn files(sandbox: &Sandbox) -> Self {
        let root = sandbox.root.clone();
        Self::start("http", move |mut client| {
            let target = Request::read(&client)?.target;
            match std::fs::read(root.join(target[1..].split('?').next().unwrap())) {
                Ok(bytes) => respond(&mut client, "200 OK", [b"\r\n", &bytes[..]].concat()),
                Err(_) => respond(&mut client, "404 Not Found", "\r\n"),
            }
        })
    }

    /// Accepts connections, and never says a word.
    pub(crate) fn stalled(scheme: &'static str) -> Self {
        Self::start(scheme, |mut client| io::copy(&mut client, &mut io::sink()).map(drop))
    }

    pub(crate) fn url(&self, repository: &str) -> String {
        format!("{}://{}/{repository}", self.scheme, self.address)
    }

    /// How many connections there have been. Over `git://`, that is one for each fetch.
    pub(crate) fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }

    fn start(
        scheme: &'static str,
        serve: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let server = Self { scheme, address, connections: Arc::default(), stopped: Arc::default() };
        let (connections, stopped) = (server.connections.clone(), server.stopped.clone());
        let serve = Arc::new(serve);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !stopped.load(SeqCst)) {
                connections.fetch_add(1, SeqCst);
                let serve = serve.clone();
                std::thread::spawn(move || client.set_nodelay(true).and_then(|()| serve(client)));
            }
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, SeqCst);
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

/// The sandbox's git, in a form that a server's threads can own.
struct ServerGit {
    root: PathBuf,
    model: Command,
}

impl ServerGit {
    fn new(sandbox: &Sandbox) -> Self {
        Self { root: sandbox.root.clone(), model: sandbox.program("git") }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.env_clear()
            .envs(self.model.get_envs().filter_map(|(name, value)| Some((name, value?))));
        git.args(args).current_dir(&self.root);
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        git
    }
}

struct Request {
    method: String,
    target: String,
    headers: Vec<String>,
    body: Vec<u8>,
}

impl Request {
    fn read(client: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(client);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let headers: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let mut words = headers.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ');
        let mut word = || words.next().unwrap().to_owned();
        let mut request = Self { method: word(), target: word(), headers, body: Vec::new() };
        let length = request.header("content-length").parse().unwrap_or(0);
        reader.take(length).read_to_end(&mut request.body)?;
        Ok(request)
    }

    fn header(&self, name: &str) -> &str {
        let mut headers = self.headers.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }
}

/// `rest` is the further headers, an empty line and the body.
fn respond(client: &mut TcpStream, status: &str, rest: impl AsRef<[u8]>) -> io::Result<()> {
    write!(client, "HTTP/1.1 {status}\r\nConnection: close\r\n")?;
    client.write_all(rest.as_ref())
}

/// Unlike `io::copy`, which may splice, this never holds a pipe while it waits for a socket.
fn pass_on(from: &mut impl Read, to: &mut impl Write) {
    let mut buffer = [0; 16 << 10];
    while let Ok(read @ 1..) = from.read(&mut buffer)
        && to.write_all(&buffer[..read]).is_ok()
    {}
}
