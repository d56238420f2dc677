//! The MCP server, on whatever supplies its tools: the service over HTTP, or a running server over
//! stdio.

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Extensions,
        Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{NotificationContext, RequestContext},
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
        let reply = match context.ct.run_until_cancelled(call).await {
            Some(Ok(reply)) => reply,
            Some(Err(error)) => refusal(error)?,
            None => ToolReply {
                text: "The call was cancelled.".into(),
                is_error: true,
            },
        };
        let blocks = vec![ContentBlock::text(reply.text)];
        Ok(CallToolResponse::Complete(if reply.is_error {
            CallToolResult::error(blocks)
        } else {
            CallToolResult::success(blocks)
        }))
    }

    /// Tells the client of each change to its tools, so that a new chip needs no new session.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let tools = self.0.clone();
        tokio::spawn(async move {
            let mut known = tools.list(&context.extensions).await;
            while !context.peer.is_transport_closed() {
                tools.changed().await;
                if std::mem::replace(&mut known, tools.list(&context.extensions).await) != known {
                    context
                        .peer
                        .notify_tool_list_changed()
                        .await
                        .or_log("an MCP client was not told of new tools");
                }
            }
        });
    }
}
