//! The server of `envrig ui`, spoken to as its page does. `tests/browser` drives the page itself.

mod guards;
mod panes;
mod released;
mod routes;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tungstenite::client::IntoClientRequest;

use crate::support::{Home, PATIENCE, binary, eventually, next_line};

pub type Socket = tungstenite::WebSocket<TcpStream>;

pub struct Server {
    child: Child,
    stdout: ChildStdout,
    /// `127.0.0.1:PORT`.
    address: String,
    /// From the first line.
    token: String,
    key: String,
}

pub struct Answer {
    status: u16,
    headers: BTreeMap<String, String>,
    body: String,
}

impl Answer {
    #[track_caller]
    fn json(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Server {
    /// Started, with its link unused.
    fn spawn(home: &Home, options: &[&str]) -> Self {
        let mut command = home.command(binary());
        let mut child = command.arg("ui").args(options).stdin(Stdio::piped()).spawn().unwrap();
        let stdout = child.stdout.take().unwrap();
        let mut server = Self { child, stdout, address: String::new(), token: String::new(), key: String::new() };
        server.read_link();
        server
    }

    /// Started, and logged in to.
    fn start(home: &Home) -> Self {
        let mut server = Self::spawn(home, &["--no-open"]);
        server.key = server.log_in(&server.token).json()["key"].as_str().unwrap().to_owned();
        server
    }

    fn read_link(&mut self) {
        let line = next_line(&mut self.stdout);
        let (address, token) = line.strip_prefix("http://").unwrap().split_once("/#").unwrap();
        (self.address, self.token) = (address.to_owned(), token.to_owned());
    }

    fn log_in(&self, token: &str) -> Answer {
        self.send("POST /login", &[("Host", &self.address)], &json!({ "token": token }).to_string())
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// A request with exactly these headers.
    fn send(&self, line: &str, headers: &[(&str, &str)], body: &str) -> Answer {
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = BufReader::new(self.connect());
        let request = format!("{line} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        stream.get_mut().write_all(request.as_bytes()).unwrap();
        let head: Vec<String> = (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let headers: BTreeMap<_, _> = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body).unwrap();
        Answer { status: head[0][9..12].parse().unwrap(), headers, body: String::from_utf8(body).unwrap() }
    }

    fn with_key(&self, line: &str, body: &str) -> Answer {
        self.send(line, &[("Host", &self.address), ("Authorization", &format!("Bearer {}", self.key))], body)
    }

    fn get(&self, route: &str) -> Answer {
        self.with_key(&format!("GET /api/{route}"), "")
    }

    fn post(&self, route: &str, body: Value) -> Answer {
        self.with_key(&format!("POST /api/{route}"), &body.to_string())
    }

    fn socket(&self, route: &str) -> Option<Socket> {
        let mut request = format!("ws://{}/api/{route}", self.address).into_client_request().unwrap();
        request.headers_mut().insert("Sec-WebSocket-Protocol", format!("envrig, key.{}", self.key).parse().unwrap());
        tungstenite::client(request, self.connect()).ok().map(|(socket, _)| socket)
    }

    fn open_pane(&self) -> String {
        self.post("panes/open", json!({ "folder": "~" })).json()["id"].as_str().unwrap().to_owned()
    }

    fn stop(&mut self, signal: Signal) -> ExitStatus {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        eventually("the server ends", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
