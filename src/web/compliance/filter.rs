//! The form that chooses which drafts a report covers.

use maud::{Markup, html};
use serde::Deserialize;
use strum::VariantArray;

use crate::config::span;
use crate::draft::State;
use crate::operations::compliance::Officer;
use crate::reports::record::Capacity;
use crate::store::FlowFilter;
use crate::web::Failure;
use crate::web::parts::options;
use crate::web::session::{Fields, Session};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    /// `None` until the form has been sent.
    since: Option<String>,
    until: String,
    tenant: String,
    agent: String,
    destination: String,
    category: String,
    outcome: String,
    pub capacity: String,
    pub format: String,
}

/// What a form offers besides the period and the tenant.
#[derive(Clone, Copy)]
pub enum Choice {
    Agent,
    Destination,
    Category,
    Outcome,
    Capacity,
}

impl Filter {
    pub fn of(fields: &Fields) -> Self {
        let [since, until, tenant, agent, destination] =
            ["since", "until", "tenant", "agent", "destination"]
                .map(|name| fields.text(name).to_owned());
        Self {
            since: Some(since),
            until,
            tenant,
            agent,
            destination,
            ..Self::default()
        }
    }

    pub fn is_given(&self) -> bool {
        self.since.is_some()
    }

    pub fn parsed(&self, session: &Session) -> Result<FlowFilter, Failure> {
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let moment = |text: Option<String>, is_end| {
            text.map(|text| span::moment(&text, session.gateway.config.time_zone, is_end))
                .transpose()
                .or(Err(Failure::BAD_REQUEST))
        };
        Ok(FlowFilter {
            tenants: Vec::from_iter(given(&self.tenant)),
            since: moment(self.since.as_ref().and_then(given), false)?,
            until: moment(given(&self.until), true)?,
            destination: given(&self.destination),
            agent: given(&self.agent),
            category: given(&self.category),
            states: given(&self.outcome)
                .iter()
                .map(|state| state.parse().or(Err(Failure::BAD_REQUEST)))
                .collect::<Result<_, _>>()?,
            with_index: false,
        })
    }

    /// `buttons` stand beside the one that shows the result.
    pub async fn form(
        &self,
        session: &Session,
        officer: &Officer,
        choices: &[Choice],
        buttons: Markup,
    ) -> Result<Markup, Failure> {
        let language = session.language;
        Ok(html! {
            form.card.unprinted {
                (self.fields(session, officer, choices).await?)
                div.actions { button #show.small.primary { (language.pick("Show", "Anzeigen")) } (buttons) }
            }
        })
    }

    pub async fn fields(
        &self,
        session: &Session,
        officer: &Officer,
        choices: &[Choice],
    ) -> Result<Markup, Failure> {
        let (language, (agents, destinations)) = (
            session.language,
            session.gateway.store.names_ever(&officer.tenants).await?,
        );
        let select = |name: &str, label: &str, chosen: &str, entries: Vec<(String, String)>| {
            html! { label { (label) select name=(name) { option value="" { (language.pick("All", "Alle")) } (options(entries, chosen)) } } }
        };
        let named = |names: &[String]| {
            names
                .iter()
                .map(|name| (name.clone(), name.clone()))
                .collect()
        };
        let capacities = [
            (
                Capacity::Controller,
                language.pick("Controller", "Verantwortlicher"),
            ),
            (
                Capacity::Processor,
                language.pick("Processor", "Auftragsverarbeiter"),
            ),
        ];
        Ok(html! {
            div.choices {
                label { (language.pick("From", "Von")) input type="date" name="since" value=[&self.since]; }
                label { (language.pick("To", "Bis")) input type="date" name="until" value=(self.until); }
                @if officer.tenants.len() > 1 { (select("tenant", language.pick("Tenant", "Mandant"), &self.tenant, named(&officer.tenants))) }
                @for choice in choices { @match choice {
                    Choice::Agent => (select("agent", "Agent", &self.agent, named(&agents))),
                    Choice::Destination => (select("destination", language.pick("Destination", "Ziel"), &self.destination, named(&destinations))),
                    Choice::Category => (select("category", language.pick("Category", "Kategorie"), &self.category, Officer::categories().map(|name| (name.to_owned(), language.category(name))).collect())),
                    Choice::Outcome => (select("outcome", language.pick("Outcome", "Ausgang"), &self.outcome, State::VARIANTS.iter().map(|&state| (state.to_string(), language.state(state).to_owned())).collect())),
                    Choice::Capacity => label { (language.pick("Kept as", "Geführt als")) select name="capacity" { (options(capacities, &self.capacity)) } },
                } }
            }
        })
    }
}
