//! The agent that a pane belongs to.

use std::ffi::OsStr;

use super::color::Color;
use super::contract::{Contract, Rule};
use crate::model::error::Result;
use crate::model::vars::Vars;

/// The agent in a pane. Its id is 1 to 64 of `A-Za-z0-9_-`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    id: String,
    color: Option<Color>,
    text_color: Option<Color>,
}

impl Identity {
    /// The agent's name.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The colour as the user chose it. Draw with [`border`](Self::border).
    pub fn color(&self) -> Option<Color> {
        self.color
    }

    /// The colour for its name. Only the identity that a pane opened with has one.
    pub fn text_color(&self) -> Option<Color> {
        self.text_color
    }

    /// The colour for a border on `background`, with at least 3:1 contrast.
    pub fn border(&self, background: Color) -> Option<Color> {
        self.color.map(|color| color.visible_on(background))
    }

    /// Takes each part from the first map that has it, under its name or its legacy one. An empty id means none.
    pub(super) fn from_chain(contract: &Contract, chain: &[&Vars]) -> Result<Option<Self>> {
        let find = |suffix, rule: Rule| {
            let legacy = contract.legacy_name(suffix).filter(|_| suffix != "AGENT_TEXT_COLOR");
            let names = [Some(contract.name(suffix)), legacy];
            let found = chain.iter().find_map(|map| names.iter().flatten().find_map(|it| Some((it, map.get(it)?))));
            let found = found.filter(|(_, value)| !value.is_empty());
            found.map(|(name, value)| rule.require(name, value).map(|()| value)).transpose()
        };
        let color = |suffix| Ok(find(suffix, Rule::Color)?.and_then(|text| text.to_str()?.parse().ok()));
        let Some(id) = find("AGENT_ID", Rule::Id)?.and_then(OsStr::to_str) else { return Ok(None) };
        Ok(Some(Self { id: id.to_owned(), color: color("AGENT_COLOR")?, text_color: color("AGENT_TEXT_COLOR")? }))
    }
}
