//! Which drafts someone is working through. It travels in the address, from a list to a draft and on to the next.

use serde::Deserialize;

use crate::draft::DraftId;
use crate::store::Sieve;

#[derive(Default, Clone, Deserialize)]
#[serde(default)]
pub struct View {
    pub destination: String,
    pub agent: String,
    pub reason: String,
    pub state: String,
    /// What is searched for. It is sealed, since an address ends up in histories and a proxy's log.
    pub search: String,
    /// The last draft of the page before.
    pub after: Option<DraftId>,
    /// The revision that the person had before them.
    pub seen: Option<i32>,
    /// The draft that has just been decided.
    pub done: Option<DraftId>,
}

impl View {
    pub fn sieve(&self) -> Sieve {
        let named = |name: &String| Some(name.clone()).filter(|name| !name.is_empty());
        Sieve {
            destination: named(&self.destination),
            agent: named(&self.agent),
            reason: self.reason.parse().ok(),
            state: self.state.parse().ok(),
        }
    }

    pub fn is_narrowed(&self) -> bool {
        !self.at("", None).is_empty()
    }

    /// The address of `path` with this view's filters, and one more parameter.
    pub fn at(&self, path: &str, more: Option<(&str, DraftId)>) -> String {
        let more = more.map(|(name, id)| (name, id.to_string()));
        let pairs = [
            ("destination", &self.destination),
            ("agent", &self.agent),
            ("reason", &self.reason),
            ("state", &self.state),
            ("search", &self.search),
        ];
        let pairs = pairs
            .into_iter()
            .chain(more.as_ref().map(|(name, id)| (*name, id)))
            .filter(|(_, value)| !value.is_empty());
        match url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs)
            .finish()
        {
            query if query.is_empty() => path.to_owned(),
            query => format!("{path}?{query}"),
        }
    }
}
