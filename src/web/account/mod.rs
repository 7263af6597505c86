//! Signing in, and a person's own account.

pub mod oidc;
mod password;
mod settings;
mod sign_in;

use axum::routing::get;

use super::Routes;
use crate::operations::oidc::CALLBACK_PATH;

pub fn routes() -> Routes {
    Routes::new()
        .route("/sign-in", get(sign_in::form).post(sign_in::with_password))
        .route("/sign-in/code", get(sign_in::form).post(sign_in::with_code))
        // A link checker's HEAD must not use the link up.
        .route(
            "/sign-in/{link}",
            get(sign_in::open_link)
                .post(sign_in::with_link)
                .head(async || ()),
        )
        .route("/sign-out", get(sign_in::form).post(sign_in::sign_out))
        .route(
            "/password",
            get(password::forgotten).post(password::ask_for_link),
        )
        .route(
            "/password/{link}",
            get(password::open_link).post(password::choose),
        )
        .route(oidc::START_PATH, get(oidc::start))
        .route(CALLBACK_PATH, get(oidc::callback))
        .route("/account", get(settings::show).post(settings::act))
        .route("/language/{language}", get(settings::choose_language))
}
