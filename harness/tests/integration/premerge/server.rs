use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::fixtures::{commit, failed, passed, results};
use crate::support::Project;

pub struct Server {
    process: Child,
    pub address: String,
}

impl Server {
    pub fn start(project: &Project, token: &str) -> Self {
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

    fn text(&self, route: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        write!(stream, "{route} HTTP/1.1\r\nHost: {}\r\n{headers}\r\n\r\n{body}", self.address)
            .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn raw(&self, route: &str, headers: &str, body: &str) -> (u16, Value) {
        let (status, text) = self.text(route, headers, body);
        (status, serde_json::from_str(&text).unwrap_or_default())
    }

    pub fn ask(&self, route: &str, token: &str, body: &Value) -> (u16, Value) {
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
fn a_released_client_gets_verdicts_that_it_knows() {
    let project = Project::empty();
    let server = Server::start(&project, "secret");
    let failures =
        json!([{ "name": "a", "signature": "boom" }, { "name": "b", "signature": "boom" }]);
    let run = json!({
        "platform": "P", "ancestors": [commit(1)], "run": "1", "passed": [], "passed_on_retry": [], "failures": failures,
    });
    assert_eq!(server.ask("POST /v1/record", "secret", &run), (200, json!({ "stored": true })));
    let quarantine = json!({ "test": "b", "until": "2999-01-01", "reason": "why" });
    assert_eq!(server.ask("POST /v2/quarantine", "secret", &quarantine).0, 200);
    let policy = json!({ "max_distance": 20, "flaky_days": 14 });
    let query = json!({ "platform": "P", "ancestors": [commit(2), commit(1)], "policy": policy, "failures": failures });
    let (_, advice) = server.ask("POST /v1/advice", "", &query);
    assert_eq!([&advice[0]["verdict"], &advice[1]["verdict"]], ["already_failing", "flaky"]);
}

#[test]
fn a_rerun_of_an_old_commit_leaves_the_flaky_tests() {
    let project = Project::empty();
    let server = Server::start(&project, "");
    for (number, test) in
        [(1, passed("a")), (2, passed("a")), (2, failed("a", "boom")), (1, passed("a"))]
    {
        project.write("main", results("P", number, &[test]));
        project.run("premerge record --history h.db main").exits(0);
    }
    assert_eq!(server.ask("GET /flaky_tests", "", &Value::Null).1[0]["test_name"], "s :: a");
}

#[test]
fn the_server_shows_its_own_health_and_mains_and_logs_requests() {
    let project = Project::empty().file("main", results("<b>", 1, &[failed("<script>", "boom")]));
    let mut server = Server::start(&project, "secret");
    let get = |route| server.text(route, "Accept: */*", "");
    assert!(get("GET /").1.contains("No run is recorded yet"));
    project.run("premerge record --history h.db main").exits(0);
    let (_, page) = get("GET /");
    assert!(page.contains("&lt;b&gt; at 0000000001") && page.contains("<td>s :: &lt;script&gt;"));
    assert_eq!(get("GET /health?key=secret"), (200, r#"{"status":"ok"}"#.to_owned()));
    project.write("h.db", "no longer a database");
    assert_eq!(get("GET /health").0, 503);
    let lines = BufReader::new(server.process.stderr.take().unwrap()).lines().take(4);
    let log: Vec<String> = lines.map(Result::unwrap).collect();
    assert!(log[2].contains("Z GET /health 200 ") && !log[2].contains("secret"), "{log:?}");
    assert!(log[3].contains(" 503 ") && log[3].contains("h.db"), "{log:?}");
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
