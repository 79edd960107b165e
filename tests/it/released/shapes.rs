//! The shape of JSON, as lines such as `why: .causes[].wins bool`.

use std::collections::BTreeSet;

use serde_json::Value;

/// Programs compare these fields with fixed words, so their values belong to the shape.
const WORDS: [&str; 6] = ["aspect", "effect", "event", "layer", "path_source", "trust"];

#[derive(Default)]
pub struct Shapes(BTreeSet<String>);

impl Shapes {
    pub fn add(&mut self, name: &str, report: &Value) {
        assert!(report.is_object(), "{name}: {report}");
        self.0.insert(format!("{name}: object"));
        self.walk(&format!("{name}: "), "", report);
    }

    fn walk(&mut self, path: &str, key: &str, value: &Value) {
        let shape = match value {
            Value::Object(fields) => {
                for (key, value) in fields {
                    self.walk(&format!("{path}.{key}"), key, value);
                }
                // `failure` says whether the code stops `--strict`.
                let (Some(code), Some(failure)) = (fields.get("code"), fields.get("failure")) else { return };
                format!("code {code} failure {failure}")
            }
            Value::Array(items) => {
                for item in items {
                    self.walk(&format!("{path}[]"), "", item);
                }
                "list".to_owned()
            }
            Value::String(_) if WORDS.contains(&key) => value.to_string(),
            Value::String(_) => "string".to_owned(),
            Value::Number(_) if key == "version" => value.to_string(),
            Value::Number(number) => if number.is_f64() { "float" } else { "integer" }.to_owned(),
            Value::Bool(_) => "bool".to_owned(),
            Value::Null => "null".to_owned(),
        };
        self.0.insert(format!("{path} {shape}"));
    }

    #[track_caller]
    pub fn assert_includes(&self, released: &str) {
        assert!(!released.is_empty());
        let missing: Vec<&str> = released.lines().filter(|line| !self.0.contains(*line)).collect();
        assert!(missing.is_empty(), "released, but now gone or changed:\n{}", missing.join("\n"));
    }
}
