//! Headless Chromium, driven over its debugging pipe, so that keys, clicks and the viewport are real.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Project;

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --disable-quic";
/// Each key that is no character, and its Windows key code, on which default actions depend.
const KEYS: [(&str, u8); 11] = [
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
];

/// One tab. An error in the page's script fails the test.
pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    calls: u64,
    /// Null until there is a tab.
    session: Value,
    url: String,
    _profile: tempfile::TempDir,
}

impl Browser {
    /// Opens the project's `page.html` in a viewport of this size.
    pub fn open(project: &Project, width: u32, height: u32) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        // The pipe is descriptors 3 and 4.
        command.args(["-c", r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 <&- >&2"#, "sh"]);
        command.args(FLAGS.split(' ')).arg(format!("--user-data-dir={}", profile.path().display()));
        // Chromium has no sandbox for root.
        if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
            command.arg("--no-sandbox");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let (sender, messages) = mpsc::channel();
        let pipe = BufReader::new(process.stdout.take().unwrap());
        std::thread::spawn(move || {
            for message in pipe.split(0).map_while(Result::ok) {
                _ = sender.send(serde_json::from_slice(&message).unwrap_or_default());
            }
        });
        let url = format!("file://{}", project.path("page.html").display());
        let mut browser =
            Self { process, messages, calls: 0, session: Value::Null, url, _profile: profile };
        let permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"];
        browser.call("Browser.grantPermissions", json!({ "permissions": permissions }));
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        browser.call("Runtime.enable", json!({}));
        browser.call("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        let size = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500 });
        browser.call("Emulation.setDeviceMetricsOverride", size);
        browser.load("");
        browser
    }

    /// Loads the page afresh, as following a link with this fragment would.
    pub fn load(&mut self, fragment: &str) {
        for url in ["about:blank".to_owned(), format!("{}{fragment}", self.url)] {
            self.call("Page.navigate", json!({ "url": url }));
        }
        self.wait_for("location.protocol === 'file:' && document.readyState === 'complete'");
    }

    pub fn back(&mut self) {
        self.value("new Promise((done) => { addEventListener('popstate', done); history.back() })");
        self.settle();
    }

    /// Of a JavaScript expression, in which `one` and `all` find elements.
    pub fn value(&mut self, expression: &str) -> Value {
        let expression = format!(
            "{{ const one = (css) => document.querySelector(css);
            const all = (css) => [...document.querySelectorAll(css)]; {expression} }}"
        );
        let call = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut result = self.call("Runtime.evaluate", call);
        assert!(result["exceptionDetails"].is_null(), "{expression}: {result}");
        result["result"]["value"].take()
    }

    #[track_caller]
    pub fn assert(&mut self, condition: &str) {
        assert_eq!(self.value(condition), true, "{condition}");
    }

    /// For what the page does after a delay.
    pub fn wait_for(&mut self, condition: &str) {
        let has_happened = (0..3000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            self.value(condition) == true
        });
        assert!(has_happened, "{condition}");
        self.settle();
    }

    /// A line for each element that `css` selects and that is shown.
    pub fn text(&mut self, css: &str) -> String {
        let lines = format!(
            "all({css:?}).filter((it) => it.checkVisibility())
            .map((it) => it.innerText.replace(/\\s+/g, ' ').trim()).join('\\n')"
        );
        self.value(&lines).as_str().unwrap().to_owned()
    }

    /// With the mouse, on an element that is in sight.
    pub fn click(&mut self, css: &str) {
        self.click_at(css, 0.5, 0.5);
    }

    /// The place is in fractions of the element's width and height.
    pub fn click_at(&mut self, css: &str, x: f64, y: f64) {
        let point = self.value(&format!(
            "const box = one({css:?}).getBoundingClientRect();
            const [x, y] = [box.left + {x} * box.width, box.top + {y} * box.height];
            one({css:?}).contains(document.elementFromPoint(x, y)) && [x, y]"
        ));
        assert!(point.is_array(), "{css} is out of sight");
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
        self.settle();
    }

    /// The names of keys, with spaces between them.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let code = KEYS.iter().find(|(name, _)| *name == key).unwrap().1;
            self.stroke(key, code, if key == "Enter" { "\r" } else { "" });
            self.settle();
        }
    }

    pub fn type_text(&mut self, text: &str) {
        for character in text.chars().map(String::from) {
            self.stroke(&character, 0, &character);
        }
        self.settle();
    }

    fn stroke(&mut self, key: &str, code: u8, text: &str) {
        for (kind, text) in [("keyDown", text), ("keyUp", "")] {
            let event =
                json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text });
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Waits until the page has been laid out and drawn.
    fn settle(&mut self) {
        self.value(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
        );
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({ "id": self.calls, "method": method, "params": params });
        if !self.session.is_null() {
            call["sessionId"] = self.session.clone();
        }
        // If Chromium has gone, waiting for the answer says so.
        _ = self.process.stdin.as_ref().unwrap().write_all(format!("{call}\0").as_bytes());
        loop {
            let message = self.messages.recv_timeout(PATIENCE);
            let mut message = message.expect("Chromium is missing, has ended, or hangs");
            assert_ne!(message["method"], "Runtime.exceptionThrown", "{message}");
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends, with all of its processes, once its pipe closes.
        drop(self.process.stdin.take());
        while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
