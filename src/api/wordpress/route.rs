//! What a request's address means. It can mean only one thing.

use axum::http::{HeaderMap, Uri};

use crate::api::extract::form_of;
use crate::draft::Invalid;
use crate::draft::fields::quotable;

pub struct Route {
    pub destination: String,
    /// Such as `posts`, and empty for the index.
    pub collection: String,
    pub id: Option<u64>,
    /// With `name[]` given as `name` and a list with commas.
    pub query: Vec<(String, String)>,
}

pub fn unknown() -> Invalid {
    Invalid::new(
        "rest_no_route",
        "pubgate does not pass this route on. It takes posts, pages, listed post types, media, categories and tags.",
    )
}

impl Route {
    pub fn of(uri: &Uri, headers: &HeaderMap) -> Result<Self, Invalid> {
        if [
            "x-http-method-override",
            "x-http-method",
            "x-method-override",
        ]
        .iter()
        .any(|name| headers.contains_key(*name))
        {
            return Err(Invalid::new(
                "invalid_value",
                "Use the HTTP method itself, and no header that overrides it.",
            ));
        }
        let rest = uri.path().trim_start_matches("/wordpress/");
        let (destination, path) = rest.split_once('/').unwrap_or((rest, ""));
        let mut query = gathered(form_of(uri.query().unwrap_or_default().as_bytes())?);
        let by_query = query
            .extract_if(.., |(name, _)| name == "rest_route")
            .map(|(_, route)| route)
            .last();
        let path = path.to_lowercase();
        let mut steps: Vec<_> = path
            .split('/')
            .filter(|step| !step.is_empty())
            .skip_while(|step| *step == "index.php")
            .collect();
        let by_query = by_query.map(|route| route.to_lowercase());
        match (steps.first(), &by_query) {
            (None, Some(route)) => steps.extend(route.split('/').filter(|step| !step.is_empty())),
            (Some(&"wp-json"), None) => drop(steps.remove(0)),
            (Some(&"wp-json"), Some(_)) => {
                return Err(Invalid::new(
                    "invalid_query",
                    "Give the route in the path or in `rest_route`, and not in both.",
                ));
            }
            _ => return Err(unknown()),
        }
        let (collection, id) = match steps[..] {
            [] | ["wp", "v2"] => ("", None),
            ["wp", "v2", "users", "me"] => ("users", Some(0)),
            ["wp", "v2", collection] => (collection, None),
            ["wp", "v2", collection, id] if collection != "users" => {
                (collection, Some(id.parse().map_err(|_| unknown())?))
            }
            _ => return Err(unknown()),
        };
        Ok(Self {
            destination: destination.to_owned(),
            collection: collection.to_owned(),
            id,
            query,
        })
    }

    pub fn allow_only(&self, names: &[&str]) -> Result<(), Invalid> {
        match self
            .query
            .iter()
            .find(|(name, _)| !names.contains(&name.as_str()))
        {
            None => Ok(()),
            Some((name, _)) => {
                let which = quotable(name)
                    .map_or_else(|| "A query parameter".into(), |name| format!("`{name}`"));
                Err(Invalid::new(
                    "invalid_query",
                    format!(
                        "{which} is not taken here. The parameters are: {}.",
                        names.join(", ")
                    ),
                ))
            }
        }
    }

    /// Whether a deletion goes past the trash.
    pub fn is_forced(&self) -> bool {
        self.parameter("force")
            .is_some_and(|force| force == "1" || force.eq_ignore_ascii_case("true"))
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value.as_str())
    }
}

/// One entry for each name: as in PHP, the last of several wins, and `name[]` or `name[0]` adds to a list.
pub fn gathered(pairs: Vec<(String, String)>) -> Vec<(String, String)> {
    let mut gathered = serde_json::Map::new();
    for (name, value) in pairs {
        let list = name
            .strip_suffix(']')
            .and_then(|name| name.split_once('['))
            .filter(|(_, index)| index.bytes().all(|byte| byte.is_ascii_digit()));
        match (list.and_then(|(list, _)| gathered.get_mut(list)), list) {
            (Some(serde_json::Value::String(items)), _) => *items += &format!(",{value}"),
            (_, list) => drop(gathered.insert(
                list.map_or(&*name, |(list, _)| list).to_owned(),
                value.into(),
            )),
        }
    }
    gathered
        .into_iter()
        .map(|(name, value)| (name, value.as_str().unwrap_or_default().to_owned()))
        .collect()
}
