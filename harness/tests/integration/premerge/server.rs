use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::fixtures::{commit, failed, results};
use crate::support::Project;

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(project: &Project, token: &str) -> Self {
        let mut command =
            project.command("premerge serve --history h.db --listen 127.0.0.1:0 --max-body 1");
        let mut process =
            command.env("RLIT_HISTORY_TOKEN", token).stderr(Stdio::piped()).spawn().unwrap();
        let announcement =
            BufReader::new(process.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self {
            address: announcement.split_once("http://").expect(&announcement).1.to_owned(),
            process,
        }
    }

    fn raw(&self, route: &str, headers: &str, body: &str) -> (u16, Value) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{route} HTTP/1.1\r\nHost: {}\r\n{headers}\r\n\r\n{body}", self.address)
            .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        (
            answer[9..12].parse().unwrap(),
            serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap_or_default(),
        )
    }

    fn ask(&self, route: &str, token: &str, body: &Value) -> (u16, Value) {
        let body = body.to_string();
        self.raw(
            route,
            &format!("Authorization: Bearer {token}\r\nContent-Length: {}", body.len()),
            &body,
        )
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn upload(source_type: &str, name: &str, message: &str) -> Value {
    let failures = json!([{ "name": name, "message": message }]);
    json!({ "source_type": source_type, "base_commit_sha": commit(1), "source_id": "1", "platform": "P", "failures": failures })
}

#[test]
fn the_routes_of_llvms_advisor_work() {
    let project = Project::empty();
    let server = Server::start(&project, "secret");
    assert_eq!(
        server.ask("POST /upload", "secret", &upload("postcommit", "a", "/w/1/a.c: boom")).0,
        204
    );
    assert_eq!(server.ask("POST /upload", "secret", &upload("pull_request", "b", "boom")).0, 204);
    let explain = |name, message| server.ask("GET /explain", "", &upload("", name, message)).1;
    assert_eq!(explain("a", "/other/a.c: boom")[0]["explained"], true);
    assert_eq!(
        explain("a", "/w/1/a.c: bang"),
        json!([{ "name": "a", "explained": false, "reason": null }])
    );
    assert_eq!(explain("b", "boom")[0]["explained"], false);

    assert_eq!(server.ask("GET /flaky_tests", "", &Value::Null), (200, json!([])));
    let mut rerun = upload("postcommit", "c", "boom");
    rerun["passed"] = json!(["a"]);
    server.ask("POST /upload", "secret", &rerun);
    assert_eq!(server.ask("GET /flaky_tests", "", &Value::Null).1[0]["test_name"], "a");
}

#[test]
fn bad_requests_are_refused() {
    let project = Project::empty();
    let (server, read_only) = (Server::start(&project, "secret"), Server::start(&project, ""));
    let body = upload("postcommit", "a", "boom");
    assert_eq!(server.ask("POST /upload", "guess", &body).0, 401);
    assert_eq!(read_only.ask("POST /upload", "", &body).0, 403);
    assert_eq!(server.ask("POST /upload", "secret", &json!({})).0, 400);
    assert_eq!(server.ask("GET /upload", "secret", &body).0, 405);
    assert_eq!(server.raw("POST /upload", "Content-Length: 999999999999999", "").0, 413);
    assert_eq!(server.ask("GET /explain", "", &body).1[0]["explained"], false);
}

#[test]
fn rlit_is_a_client_and_survives_an_outage() {
    let project = Project::empty()
        .file("main", results("P", 1, &[failed("a", "boom")]))
        .file("proposed", results("P", 2, &[failed("a", "boom")]));
    let server = Server::start(&project, "secret");
    let history = format!("--history http://{}", server.address);
    let record = |token| {
        project.finish(
            project
                .command(&format!("premerge record {history} main"))
                .env("RLIT_HISTORY_TOKEN", token),
        )
    };
    record("mistaken").exits(2).says("status 401").does_not_say("mistaken");
    record("secret").exits(0);
    let comment = format!("premerge comment {history} --fail-on new proposed");
    project.run(&comment).exits(0).says("Likely Already Failing");
    drop(server);
    project.run(&comment).exits(1).says("There is no advice").says("boom");
}
