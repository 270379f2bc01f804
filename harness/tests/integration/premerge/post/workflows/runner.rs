//! Runs a job of the workflows in `ci/` as Actions would. Their conditions and scripts are the real
//! ones, and GitHub's own actions are stand-ins that copy folders.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::yaml;
use crate::premerge::github::TOKEN;
use crate::support::{Project, RLIT};

/// A repository in `origin`, with its caches and its runs' artifacts.
pub struct Actions {
    pub project: Project,
    pub api: String,
    /// The keys, the newest last.
    pub caches: Vec<String>,
    pub restores_fail: bool,
    pub saves_fail: bool,
    /// What the steps have printed.
    pub log: String,
}

/// The steps of a job, or of the action in it.
struct Steps {
    context: Value,
    has_failed: bool,
    workspace: PathBuf,
}

/// A file of `ci/`, with what a project would replace in it.
pub fn recipe(name: &str) -> Value {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../ci").join(name);
    let mut text = std::fs::read_to_string(path).unwrap();
    for platform in ["Windows x64", "macOS ARM64", "Linux GPU"] {
        text = text.replace(&format!("--expect \"{platform}\""), "");
    }
    let text = text.replace("cmake -S . -B build && cmake --build build", "sh build.sh");
    yaml::parse(&text.replace("build/test", "s"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn is_true(value: &str) -> bool {
    !matches!(value, "" | "false" | "0")
}

fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    assert!(Command::new("cp").arg("-R").arg(from.join(".")).arg(to).status().unwrap().success());
}

impl Steps {
    /// Of an expression without parentheses.
    fn value(&self, expression: &str) -> String {
        let value = |part: &str| self.value(part.trim());
        if let Some((left, right)) = expression.split_once("||") {
            Some(value(left)).filter(|left| is_true(left)).unwrap_or_else(|| value(right))
        } else if let Some((left, right)) = expression.split_once("&&") {
            Some(value(left)).filter(|left| !is_true(left)).unwrap_or_else(|| value(right))
        } else if let Some((left, right)) = expression.split_once("==") {
            (value(left) == value(right)).to_string()
        } else if let Some((left, right)) = expression.split_once("!=") {
            (value(left) != value(right)).to_string()
        } else if let Some(file) = expression.strip_prefix("hashFiles('") {
            let exists = self.workspace.join(file.trim_end_matches("')")).exists();
            if exists { "hash" } else { "" }.to_owned()
        } else if expression.starts_with(|c: char| c == '\'' || c.is_ascii_digit()) {
            expression.trim_matches('\'').to_owned()
        } else if expression == "always()" {
            "true".to_owned()
        } else if expression == "!cancelled()" {
            (self.context["cancelled"] != true).to_string()
        } else {
            assert!(!expression.contains(['(', '!']), "{expression}");
            text(expression.split('.').fold(&self.context, |outer, key| &outer[key])).to_owned()
        }
    }

    fn expand(&self, template: &Value) -> String {
        let mut pieces = text(template).split("${{");
        let mut expanded = pieces.next().unwrap().to_owned();
        for (expression, rest) in pieces.map(|piece| piece.split_once("}}").unwrap()) {
            expanded.extend([&self.value(expression.trim()), rest]);
        }
        expanded
    }

    fn allows(&self, condition: &Value) -> bool {
        let condition = condition.as_str().unwrap_or("1");
        let condition = condition.trim_start_matches("${{").trim_end_matches("}}").trim();
        let needs_success = !condition.contains("always()") && !condition.contains("cancelled()");
        is_true(&self.value(condition)) && !(needs_success && self.has_failed)
    }
}

impl Actions {
    /// Gives the job's result. `context` has `github`, and may have `matrix`, `needs` and `cancelled`.
    pub fn run_job(&mut self, workflow: &Value, job: &str, mut context: Value) -> &'static str {
        let (job, machine) = (&workflow["jobs"][job], self.project.path("machine"));
        _ = std::fs::remove_dir_all(&machine);
        self.project.write("machine/temp/event.json", context["github"]["event"].to_string());
        self.project.write("machine/work/.keep", "");
        context["runner"] = json!({ "temp": machine.join("temp") });
        context["github"]["token"] = TOKEN.into();
        let has_failed = entries(&context["needs"]).any(|(_, need)| need["result"] != "success");
        let mut steps = Steps { context, has_failed, workspace: machine.join("work") };
        if !steps.allows(&job["if"]) {
            return "skipped";
        }
        let variables = entries(&workflow["env"]).map(|(name, it)| (name, steps.expand(it)));
        (steps.context["env"], steps.has_failed) = (variables.collect(), false);
        self.run_steps(&job["steps"], &mut steps);
        if steps.has_failed { "failure" } else { "success" }
    }

    fn run_steps(&mut self, list: &Value, steps: &mut Steps) {
        for step in list.as_array().unwrap() {
            let mut record = json!({ "outcome": "skipped" });
            if steps.allows(&step["if"]) {
                let with = entries(&step["with"]).map(|(name, it)| (name, steps.expand(it)));
                let outputs = match text(&step["uses"]).split_once('@') {
                    Some((action, _)) => self.run_action(action, &with.collect(), steps),
                    None => self.run_script(step, steps),
                };
                steps.has_failed |= outputs.is_none();
                let outcome = if outputs.is_some() { "success" } else { "failure" };
                record = json!({ "outcome": outcome, "outputs": outputs });
            }
            steps.context["steps"][text(&step["id"])] = record;
        }
    }

    /// The outputs, or None if it failed.
    fn run_script(&mut self, step: &Value, steps: &Steps) -> Option<Value> {
        let temp = self.project.path("machine/temp");
        // All that the scripts ask of `gh` is how many caches there are.
        let gh = format!("gh() {{ echo {}; }}\n", self.caches.len());
        let flags = if step["shell"] == "bash" { "-eo pipefail" } else { "-e" };
        let mut command = Command::new("bash");
        command.args(flags.split(' ')).arg("-c").arg(gh + &steps.expand(&step["run"]));
        let programs = Path::new(RLIT).parent().unwrap().display();
        command.current_dir(&steps.workspace).env_clear();
        command.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
        for (name, value) in entries(&steps.context["github"]) {
            command.env(format!("GITHUB_{}", name.to_uppercase()), text(value));
        }
        for name in ["OUTPUT", "PATH", "STEP_SUMMARY"] {
            std::fs::write(temp.join(name), "").unwrap();
            command.env(format!("GITHUB_{name}"), temp.join(name));
        }
        let action = Path::new(env!("CARGO_MANIFEST_DIR")).join("../ci/action");
        command.env("GITHUB_ACTION_PATH", action).env("GITHUB_EVENT_PATH", temp.join("event.json"));
        command.env("RUNNER_TEMP", &temp).env("GITHUB_API_URL", &self.api);
        command.envs(entries(&steps.context["env"]).map(|(name, it)| (name, text(it))));
        command.envs(entries(&step["env"]).map(|(name, it)| (name, steps.expand(it))));
        let run = self.project.finish(&mut command);
        self.log.extend([run.stdout, run.stderr]);
        let outputs = self.project.read("machine/temp/OUTPUT");
        let outputs = outputs.lines().filter_map(|line| line.split_once('='));
        (run.exit == Some(0)).then(|| outputs.collect())
    }

    fn run_action(&mut self, action: &str, with: &Value, steps: &Steps) -> Option<Value> {
        let (github, key) = (&steps.context["github"], text(&with["key"]));
        let path = steps.workspace.join(text(&with["path"]));
        let run = with["run-id"].as_str().unwrap_or(text(&github["run_id"]));
        let artifacts = self.project.path(&format!("artifacts/{run}"));
        let cache = |key: &str| self.project.path(&format!("caches/{key}"));
        match action {
            "OWNER/rlit/ci/action" => return self.run_own_action(with, steps),
            "actions/checkout" => {
                let origin = self.project.path("origin");
                let (depth, commit) = (with["fetch-depth"].as_str().unwrap_or("1"), &github["sha"]);
                let script = format!(
                    "git init -q && git remote add origin 'file://{}' && \
                     git fetch -q --depth {depth} origin {commit} && git checkout -q {commit}",
                    origin.display()
                );
                self.run_script(&json!({ "run": script }), steps).unwrap();
            }
            // The scripts find the rlit that is being tested, so there is none to install.
            "actions/cache/restore" if key.starts_with("rlit-program-") => {
                return Some(json!({ "cache-hit": "true" }));
            }
            "actions/cache/restore" => {
                let start = with["restore-keys"].as_str().unwrap_or(key);
                match self.caches.iter().rfind(|it| it.starts_with(start) && !self.restores_fail) {
                    Some(found) => {
                        copy_folder(&cache(found), &path);
                        return Some(json!({ "cache-matched-key": found }));
                    }
                    None if with["fail-on-cache-miss"] == "true" => return None,
                    None => {}
                }
            }
            "actions/cache/save" if self.saves_fail => {}
            "actions/cache/save" => {
                copy_folder(&path, &cache(key));
                self.caches.push(key.to_owned());
            }
            "actions/upload-artifact" if path.is_dir() => {
                let artifact = artifacts.join(text(&with["name"]));
                if std::fs::remove_dir_all(&artifact).is_ok() && with["overwrite"] != "true" {
                    return None;
                }
                copy_folder(&path, &artifact);
            }
            "actions/upload-artifact" => {}
            "actions/download-artifact" => match with["name"].as_str() {
                Some(name) => copy_folder(&artifacts.join(name), &path),
                None => {
                    let start = text(&with["pattern"]).trim_end_matches('*');
                    for entry in std::fs::read_dir(&artifacts).into_iter().flatten() {
                        let name = entry.unwrap().file_name().into_string().unwrap();
                        if name.starts_with(start) {
                            copy_folder(&artifacts.join(&name), &path.join(&name));
                        }
                    }
                }
            },
            _ => panic!("{action} has no stand-in"),
        }
        Some(json!({}))
    }

    fn run_own_action(&mut self, with: &Value, outer: &Steps) -> Option<Value> {
        let (action, mut context) = (recipe("action/action.yml"), outer.context.clone());
        assert!(entries(with).all(|(name, _)| action["inputs"][name].is_object()), "{with}");
        let inputs = entries(&action["inputs"]);
        let inputs =
            inputs.map(|(name, it)| (name, with.get(name).unwrap_or(&it["default"]).clone()));
        (context["inputs"], context["steps"]) = (inputs.collect(), json!({}));
        let mut steps = Steps { context, has_failed: false, workspace: outer.workspace.clone() };
        self.run_steps(&action["runs"]["steps"], &mut steps);
        let outputs =
            entries(&action["outputs"]).map(|(name, it)| (name, steps.expand(&it["value"])));
        (!steps.has_failed).then(|| outputs.collect())
    }
}
