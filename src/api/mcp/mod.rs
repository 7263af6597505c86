//! The MCP door: streamable HTTP at `/mcp`. It keeps nothing between requests, so any node answers
//! any of them, and a reload or a crash costs a client no more than the call in flight.

mod answers;
mod calls;
mod tools;

use std::sync::Arc;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, Method};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, ErrorCode, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::caller::{CallingAgent, authenticate};
use super::extract::Body;
use crate::draft::MAX_REQUEST_BYTES;
use crate::operations::Gateway;
use crate::store::Agent;
use tools::{Reach, Tool};

const INSTRUCTIONS: &str = "pubgate is the way to publish. It scans each draft, and then delivers it, \
    holds it for a person, or blocks it. Submit a text once, keep the draft's id, and do what the \
    answer's `message` says. Only `verified` and `accepted` mean delivered. You cannot approve a draft.";

pub fn router(gateway: &Arc<Gateway>) -> Router<Arc<Gateway>> {
    Router::new()
        .route("/mcp", post(serve))
        .route_layer(from_fn_with_state(Arc::clone(gateway), authenticate))
}

/// The body is read here, so that the native API's limits on size, depth and time hold.
async fn serve(
    State(gateway): State<Arc<Gateway>>,
    CallingAgent(agent): CallingAgent,
    headers: HeaderMap,
    Body(message): Body,
) -> Response {
    let mut request = Request::new(message.to_string().into());
    drop(message);
    (*request.method_mut(), *request.headers_mut()) = (Method::POST, headers);

    let transport = transport(&gateway.public_url);
    let door = Door { gateway, agent };
    let service = StreamableHttpService::new(
        move || Ok(door.clone()),
        Arc::new(NeverSessionManager::default()),
        transport,
    );
    let response = service.handle::<axum::body::Body>(request).await;
    let response = without_echo(response.into_response()).await;
    ([(CACHE_CONTROL, "no-store")], response).into_response()
}

/// rmcp's errors quote what it could not parse, and that has not been scanned.
async fn without_echo(response: Response) -> Response {
    let content_type = response.headers().get(CONTENT_TYPE);
    if content_type.is_none_or(|content_type| content_type != "application/json") {
        return response;
    }
    let (parts, body) = response.into_parts();
    let bytes = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let mut answer: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let code = ErrorCode::deserialize(&answer["error"]["code"]);
    let message = match code {
        Ok(ErrorCode::PARSE_ERROR | ErrorCode::INVALID_REQUEST) => "Send one JSON-RPC 2.0 request.",
        Ok(ErrorCode::METHOD_NOT_FOUND) => "There is no such method. This server has only tools.",
        Ok(ErrorCode::INVALID_PARAMS) => {
            "The parameters do not fit. A call takes the `name` of a listed tool and an object as `arguments`, and from 2026-07-28 the revision and capabilities in `_meta`."
        }
        Ok(ErrorCode::HEADER_MISMATCH) => {
            "MCP-Protocol-Version, Mcp-Method and Mcp-Name must match the body. Check that no proxy drops them."
        }
        _ => return Response::from_parts(parts, bytes.into()),
    };
    answer["error"] = json!({"code": answer["error"]["code"], "message": message});
    Response::from_parts(parts, answer.to_string().into())
}

fn transport(public_url: &str) -> StreamableHttpServerConfig {
    // With its port spelled out, since rmcp takes a missing one for any.
    let own_origin = Url::parse(public_url).ok().and_then(|url| {
        let (host, port) = (url.host_str()?, url.port_or_known_default()?);
        Some(format!("{}://{host}:{port}", url.scheme()))
    });
    StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_REQUEST_BYTES)
        // A proxy may send any `Host`. The check is against DNS rebinding, and a rebound page has no token.
        .disable_allowed_hosts()
        .with_allowed_origins(own_origin)
        .enforce_origin_validation()
}

/// The server for one request of one agent.
#[derive(Clone)]
struct Door {
    gateway: Arc<Gateway>,
    agent: Agent,
}

impl ServerHandler for Door {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("pubgate", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let may = self.gateway.eligibility(&self.agent).await;
        let may = may.map_err(|error| ErrorData::internal_error(answers::advice(&error), None))?;
        // The list is this token's own, and a reload can change it without notice.
        Ok(
            ListToolsResult::with_all_items(Reach::of(&may.destinations).tools())
                .with_cache_scope(CacheScope::Private)
                .with_ttl_ms(0),
        )
    }

    /// A tool that is not listed for the agent still reaches its operation, which refuses and logs it.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool: Tool = request
            .name
            .parse()
            .map_err(|_| ErrorData::invalid_params("There is no such tool.", None))?;
        let call = self.call(tool, request.arguments.unwrap_or_default().into());
        // rmcp runs this in a task of its own, which would go on waiting after the client has left.
        let answer = context.ct.run_until_cancelled(call).await;
        answer
            .map(Into::into)
            .ok_or_else(|| ErrorData::internal_error("The call was cancelled.", None))
    }
}
