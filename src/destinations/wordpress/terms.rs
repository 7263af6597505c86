//! Categories and tags by name. WordPress takes only ids, and a new term is public at once.

use serde_json::{Value, json};

use super::api::Api;
use super::schema::TAXONOMIES;
use crate::destinations::Progress;
use crate::draft::{Outcome, Trouble};

/// Each one's taxonomy, its place in that list unless it is the draft itself, and its name.
pub fn named_in(content: &Value) -> Vec<(&'static str, Option<usize>, String)> {
    let terms = |taxonomy: &'static str| {
        let listed = content[taxonomy]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(index, term)| (Some(index), term));
        let itself = (content["type"] == taxonomy).then(|| (None, &content["name"]));
        listed
            .chain(itself)
            .filter_map(move |(index, term)| Some((taxonomy, index, term.as_str()?.to_owned())))
    };
    TAXONOMIES.into_iter().flat_map(terms).collect()
}

pub async fn any_is_new(api: &Api, content: &Value) -> Result<bool, Outcome> {
    for (taxonomy, _, name) in named_in(content) {
        if id_of(api, taxonomy, &name).await?.is_none() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Replaces each name with its id.
pub async fn resolve(
    api: &Api,
    content: &mut Value,
    may_create: bool,
    progress: &dyn Progress,
) -> Result<(), Outcome> {
    for (taxonomy, index, name) in named_in(content) {
        let id = match id_of(api, taxonomy, &name).await? {
            Some(id) => id,
            None if may_create => {
                progress.save("creating_terms", Value::Bool(true)).await?;
                api.create(taxonomy, &json!({"name": name})).await?.id
            }
            None => {
                return Err(Outcome::Failed(Trouble::new(
                    "refused",
                    format!("\"{name}\" is no longer among the site's {taxonomy}."),
                )));
            }
        };
        match index {
            Some(index) => content[taxonomy][index] = id.into(),
            None => content["id"] = id.into(),
        }
    }
    Ok(())
}

/// WordPress stores a name with its `&` escaped, and compares without regard to case.
async fn id_of(api: &Api, taxonomy: &str, name: &str) -> Result<Option<u64>, Outcome> {
    let plain = |name: &str| name.trim().replace("&amp;", "&").to_lowercase();
    let search = htmlize::escape_text(plain(name));
    let found = api.list(taxonomy, &[("search", &search)]).await?;
    Ok(found
        .iter()
        .find(|term| {
            term.fields["name"]
                .as_str()
                .is_some_and(|stored| plain(stored) == plain(name))
        })
        .map(|term| term.id))
}
