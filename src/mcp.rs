//! The MCP server, on whatever supplies its tools: the service over HTTP, or a running server over
//! stdio.

use std::time::Duration;

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Extensions,
        Implementation, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
        ServerCapabilities, ServerConfig, SubscriptionFilter,
    },
    service::{NotificationContext, RequestContext, SubscriptionContext},
};

use crate::{
    backend::{
        logging::OrLog,
        service::{Tool, ToolReply},
    },
    model::{
        error::{Code, Error, Result},
        fields::Fields,
    },
};

/// A call is answered within this time, since Codex gives up on one after 300 s.
pub const PATIENCE: Duration = Duration::from_mins(4);
/// Claude Code and pi give up on a call that reports nothing for 60 s.
const PROGRESS_EVERY: Duration = Duration::from_secs(10);

/// `request` is what the transport knows of the request.
pub trait Tools: Clone + Send + Sync + 'static {
    fn list(&self, request: &Extensions) -> impl Future<Output = Result<Vec<Tool>>> + Send;
    fn call(
        &self,
        request: &Extensions,
        name: &str,
        arguments: Fields,
    ) -> impl Future<Output = Result<ToolReply>> + Send;
    /// Resolves when the list may have changed.
    fn changed(&self) -> impl Future<Output = ()> + Send;
}

pub struct Server<T>(pub T);

/// An error in MCP's terms. The protocol has its own error for an unknown tool. Any other is a
/// result, so that the model reads it and can do better.
fn refusal(error: Error) -> Result<ToolReply, ErrorData> {
    match error.code {
        Code::ActionNotFound => Err(ErrorData::invalid_params(error.message, None)),
        _ => Ok(ToolReply {
            text: error.message,
            is_error: true,
        }),
    }
}

impl<T: Tools> ServerHandler for Server<T> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(
                "These are the person's own commands for this project. They see each run as it happens.",
            )
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self
            .0
            .list(&context.extensions)
            .await
            .map_err(|error| ErrorData::invalid_request(error.message, None))?;
        let tools = tools.into_iter().map(|tool| {
            rmcp::model::Tool::new(
                tool.name,
                tool.description,
                tool.input_schema.as_object().cloned().unwrap_or_default(),
            )
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let call = self.0.call(
            &context.extensions,
            &request.name,
            request.arguments.unwrap_or_default(),
        );
        let reply = tokio::select! {
            biased;
            () = context.ct.cancelled() => ToolReply { text: "The call was cancelled.".into(), is_error: true },
            never = report_progress(&context) => never,
            reply = call => reply.or_else(refusal)?,
        };
        let blocks = vec![ContentBlock::text(reply.text)];
        Ok(CallToolResponse::Complete(if reply.is_error {
            CallToolResult::error(blocks)
        } else {
            CallToolResult::success(blocks)
        }))
    }

    /// Before version 2026-07-28 of the protocol, every client is told of changes to its tools.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let tools = self.0.clone();
        tokio::spawn(async move {
            let mut known = tools.list(&context.extensions).await;
            while !context.peer.is_transport_closed() {
                if has_changed(&tools, &context.extensions, &mut known).await {
                    context
                        .peer
                        .notify_tool_list_changed()
                        .await
                        .or_log(NOT_TOLD);
                }
            }
        });
    }

    /// From that version on, it asks to be.
    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        // The library keeps only what `get_info` offers.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let request = &context.request_context().extensions;
        let tell = async {
            let mut known = self.0.list(request).await;
            loop {
                if has_changed(&self.0, request, &mut known).await {
                    context
                        .sink()
                        .notify_tool_list_changed()
                        .await
                        .or_log(NOT_TOLD);
                }
            }
        };
        tokio::select! {
            () = context.cancelled() => Ok(()),
            never = tell, if context.accepted().tools_list_changed == Some(true) => never,
        }
    }
}

const NOT_TOLD: &str = "an MCP client was not told of new tools";

/// Waits for what may be a change, so that a new chip needs no new session.
async fn has_changed(
    tools: &impl Tools,
    request: &Extensions,
    known: &mut Result<Vec<Tool>>,
) -> bool {
    tools.changed().await;
    std::mem::replace(known, tools.list(request).await) != *known
}

/// The first report goes at once: over HTTP, the reply's headers wait for its first message.
async fn report_progress(context: &RequestContext<RoleServer>) -> ! {
    if let Some(token) = context.meta.get_progress_token() {
        let mut seconds = 0.0;
        while context
            .peer
            .notify_progress(ProgressNotificationParam::new(token.clone(), seconds))
            .await
            .is_ok()
        {
            tokio::time::sleep(PROGRESS_EVERY).await;
            seconds += PROGRESS_EVERY.as_secs_f64();
        }
    }
    std::future::pending().await
}
