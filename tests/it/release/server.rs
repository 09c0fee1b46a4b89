//! A web server on loopback for a folder of releases.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};

/// Serves `root` until the tests end, and returns its URL.
///
/// Below `/cut/`, the connection breaks halfway through an archive. `/moved/` redirects, as
/// GitHub does.
pub(super) fn serve(root: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A client may hang up first.
            let _ = respond(&stream, &root);
        }
    });
    url
}

fn respond(mut stream: &TcpStream, root: &Path) -> io::Result<()> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let path = request.first().and_then(|line| line.split(' ').nth(1)).unwrap_or("/");
    let mut head = |status: &str, length: usize| {
        write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n")
    };
    if let Some(rest) = path.strip_prefix("/moved") {
        return head(&format!("302 Found\r\nLocation: {rest}"), 0);
    }
    let Ok(body) = fs::read(root.join(&path.trim_start_matches("/cut")[1..])) else {
        return head("404 Not Found", 0);
    };
    head("200 OK\r\nContent-Type: application/octet-stream", body.len())?;
    let is_cut =
        path.starts_with("/cut/") && [".tar.gz", ".zip"].iter().any(|it| path.ends_with(it));
    stream.write_all(&body[..if is_cut { body.len() / 2 } else { body.len() }])
}
