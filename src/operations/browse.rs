//! Reading a destination's collections for an agent. It sees what a visitor would, and what it made itself.

use serde_json::{Value, json};

use super::eligibility::is_stopped;
use super::{Error, Gateway};
use crate::config::{Audience, Operation};
use crate::destinations::{Page, Reader};
use crate::draft::Tier;
use crate::policy::{Case, Rules, Ruling};
use crate::store::{Agent, Amounts, Measure};

pub struct Browse<'a> {
    pub destination: &'a str,
    pub collection: &'a str,
    pub id: Option<u64>,
    pub query: Vec<(String, String)>,
    /// Whether it asks for more than a visitor could see.
    pub is_private: bool,
}

impl Gateway {
    pub async fn browse(
        &self,
        agent: &Agent,
        Browse {
            destination,
            collection,
            id,
            query,
            is_private,
        }: Browse<'_>,
    ) -> Result<Page, Error> {
        self.granted(agent, destination)?;
        let allows = |foreign_post| {
            self.access(agent)
                .allows(destination, None, Operation::Read, foreign_post)
        };
        if !allows(false) {
            return Err(Error::OutOfScope);
        } else if is_stopped(
            &self.store.switches().await?,
            agent,
            destination,
            Operation::Read,
        ) {
            return Err(Error::Stopped);
        }
        let adapter = self.adapter(destination).ok_or(Error::NoCredential)?;
        self.charge(agent, None, Amounts::one(Measure::DryRuns))
            .await?;
        self.check_query(agent, &query)?;

        let own = if allows(true) || !is_private && id.is_none() {
            Vec::new()
        } else {
            self.store
                .posts_of(agent.id, destination, adapter.target())
                .await?
        };
        let reader = match id {
            _ if allows(true) => Reader::Account,
            Some(id) if own.contains(&id.to_string()) => Reader::Account,
            None if is_private => Reader::AuthorOf(&own),
            _ => Reader::Visitor,
        };
        let page = adapter
            .browse(collection, id, query, reader)
            .await
            .map_err(|outcome| self.unreachable(agent, &outcome))?
            .ok_or(Error::UnknownPost)?;
        self.store
            .record(
                Some(agent.into()),
                &agent.tenant,
                "post.read",
                json!({"destination": destination}),
            )
            .await?;
        Ok(Page {
            body: self.json_without_secrets(&agent.tenant, &page.body),
            ..page
        })
    }

    /// A query lands in the destination's logs, and nobody could review it in time. So the default rules apply, with no exceptions.
    fn check_query(&self, agent: &Agent, query: &[(String, String)]) -> Result<(), Error> {
        let content: Value = query
            .iter()
            // As a list too, whose items the scanner also reads joined.
            .map(|(name, value)| {
                if value.contains(',') {
                    json!([{name: value}, {"items": value.split(',').collect::<Vec<_>>()}])
                } else {
                    json!({name: value})
                }
            })
            .collect();
        let mut findings = self
            .rulebook()
            .scanners
            .of(&agent.tenant)
            .scan_json(&content);
        let case = Case {
            content: &content,
            labels: &[],
            audience: Audience::Internal,
            visible: false,
            rules: Rules::default(),
        };
        let ruling = Ruling::on(&case, &mut findings);
        match ruling.reasons().first() {
            Some(&reason) if ruling.tier() > Tier::R2 => Err(Error::QueryBlocked(reason)),
            _ => Ok(()),
        }
    }
}
