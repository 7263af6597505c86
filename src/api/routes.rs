//! The native API's routes. The router and the OpenAPI document are both made from this list.

use std::sync::Arc;

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};

use super::{control, drafts, identity, posts, runs};
use crate::draft::fields::{Field, Shape};
use crate::draft::{DRAFT_FIELDS, REVISION_FIELDS};
use crate::operations::Gateway;

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub handler: MethodRouter<Arc<Gateway>>,
    pub name: &'static str,
    pub summary: &'static str,
    pub query: &'static [Field],
    /// The lists that the handler checks the body against, and the fields that it needs.
    pub body: Option<(Vec<Field>, &'static [&'static str])>,
    pub waits: bool,
    pub answer: Answer,
}

pub enum Answer {
    Draft,
    /// 202 for a new one, and 200 for a repeat.
    NewDraft,
    Drafts,
    /// An object with this status and these fields.
    Other(u16, &'static str),
}

impl Route {
    fn new<T: 'static>(
        method: Method,
        path: &'static str,
        handler: impl Handler<T, Arc<Gateway>>,
        name: &'static str,
        summary: &'static str,
        answer: Answer,
    ) -> Self {
        let filter = MethodFilter::try_from(method.clone()).expect("a standard method");
        Self {
            method,
            path,
            handler: on(filter, handler),
            name,
            summary,
            query: &[],
            body: None,
            waits: false,
            answer,
        }
    }

    fn taking(self, fields: &[&[Field]], required: &'static [&'static str]) -> Self {
        Self {
            body: Some((fields.concat(), required)),
            ..self
        }
    }

    fn asking(self, query: &'static [Field]) -> Self {
        Self { query, ..self }
    }

    fn waiting(self) -> Self {
        Self {
            waits: true,
            ..self
        }
    }
}

#[rustfmt::skip]
pub fn all() -> Vec<Route> {
    use Answer::{Draft, Drafts, NewDraft, Other};
    const GET: Method = Method::GET;
    const POST: Method = Method::POST;
    const REVOKED: Answer = Other(200, "roles, tokens, drafts_cancelled, approvals_withdrawn");
    vec![
        Route::new(POST, "/v1/drafts", drafts::submit, "submit", "Submit a draft, as an agent", NewDraft)
            .taking(&[DRAFT_FIELDS], &["destination"]).waiting(),
        Route::new(GET, "/v1/drafts", drafts::list, "list", "List drafts, newest first", Drafts).asking(drafts::FILTER),
        Route::new(GET, "/v1/drafts/{id}", drafts::read, "read", "Read a draft", Draft).waiting(),
        Route::new(POST, "/v1/drafts/{id}/approve", drafts::approve, "approve", "Approve a held draft, as a reviewer", Draft)
            .taking(&[drafts::DECISION], &["action_hash"]),
        Route::new(POST, "/v1/drafts/{id}/reject", drafts::reject, "reject", "Reject a held draft, as a reviewer", Draft)
            .taking(&[drafts::DECISION], &["action_hash"]),
        Route::new(POST, "/v1/drafts/{id}/revise", drafts::revise, "revise", "Revise a held or rejected draft, or attach files to it", NewDraft)
            .taking(&[REVISION_FIELDS, &[("action_hash", Shape::Text)]], &[]).waiting(),
        Route::new(POST, "/v1/drafts/{id}/reopen", drafts::reopen, "reopen", "Have an expired or failed draft judged afresh, as a reviewer", Draft),
        Route::new(POST, "/v1/drafts/{id}/cancel", drafts::cancel, "cancel", "Cancel a draft that has not left", Draft),
        Route::new(POST, "/v1/drafts/{id}/retract", drafts::retract, "retract", "Take a delivered draft back", NewDraft).waiting(),
        Route::new(POST, "/v1/drafts/{id}/settle", drafts::settle, "settle", "Say what became of an unknown outcome, as a reviewer", Draft)
            .taking(&[drafts::SETTLEMENT], &["attempt", "arrived"]),
        Route::new(POST, "/v1/dry-runs", drafts::dry_run, "dry_run", "Judge a draft and store nothing, as an agent",
                   Other(200, "verdict, tier, reasons, findings, findings_total, approvals_needed, shadow, stopped"))
            .taking(&[DRAFT_FIELDS], &["destination"]),
        Route::new(GET, "/v1/destinations/{name}/posts/{remote_id}", posts::read, "read_post", "Read a post as it is now, as an agent",
                   Other(200, "remote_id, version, url, content"))
            .asking(&[("channel", Shape::Text), ("type", Shape::Text)]),
        Route::new(GET, "/v1/me", identity::me, "me", "Ask what this token may do", Other(200, "id, name, role, token")),
        Route::new(POST, "/v1/tokens", identity::delegate, "delegate", "Make a narrower token, as an agent", Other(201, "id, token, expires_at"))
            .taking(&[identity::NARROWING], &[]),
        Route::new(Method::DELETE, "/v1/tokens/{id}", identity::revoke_token, "revoke_token", "Revoke a token", REVOKED),
        Route::new(POST, "/v1/steps", runs::report, "report_step", "Report a step of a run, and learn whether it may go on", Other(200, "run, decision, reason, ended, masked"))
            .taking(&[runs::STEP], &["session_id", "kind"]),
        Route::new(GET, "/v1/rules", runs::rules, "rules", "Ask which tools, paths and commands this agent may use", Other(200, "allow, hosts, checkers")),
        Route::new(GET, "/v1/stops", control::stops, "stops", "List the stops in force, as an admin", Other(200, "stops")),
        Route::new(POST, "/v1/stop", control::stop, "stop", "Stop sending, as an admin", Other(200, "stopped, in_flight"))
            .taking(&[control::SELECTION], &[]),
        Route::new(POST, "/v1/resume", control::resume, "resume", "Undo a stop, as an admin", Other(200, "resumed"))
            .taking(&[control::SELECTION], &[]),
        Route::new(POST, "/v1/cancel", control::cancel, "cancel_stopped", "Cancel stopped drafts, as an admin", Other(200, "cancelled"))
            .taking(&[control::SELECTION, control::WHICH], &[]),
        Route::new(POST, "/v1/retractions", control::recall, "recall", "Take back what an agent sent in a period, as an admin",
                   Other(200, "confirmed, drafts"))
            .taking(&[control::RECALL], &["agent", "since", "until"]),
        Route::new(POST, "/v1/revoke", control::revoke, "revoke", "Revoke an agent or a person, as an admin", REVOKED)
            .taking(&[control::SUBJECT], &[]),
    ]
}
