//! The images that a session's prompts name.

use axum::{
    Json,
    body::Body,
    http::{StatusCode, header},
    response::IntoResponse,
};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, State};
use crate::{
    backend::service::Image,
    http::extract::{Path, read_body},
    model::{
        error::Result,
        ids::SessionId,
        image::{self, ImageNumber},
    },
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(add_image))
        .routes(routes!(get_image))
}

#[derive(Serialize, ToSchema)]
struct AddedImage {
    number: u32,
    /// Put it in a prompt's text to send the image with that prompt.
    #[schema(example = "[image 1]")]
    mention: String,
}

/// Store an image for a prompt
#[utoipa::path(post, path = "/sessions/{id}/images", tag = "Sessions", params(("id" = String, Path)),
    request_body(content_type = "application/octet-stream", description = "A PNG, JPEG, GIF or WebP file"),
    responses((status = 201, description = "Saved", body = AddedImage)))]
async fn add_image(
    service: State,
    Path(id): Path<SessionId>,
    body: Body,
) -> Result<impl IntoResponse> {
    let number = service.add_image(&id, &read_body(body).await?)?;
    Ok((
        StatusCode::CREATED,
        Json(AddedImage {
            number,
            mention: image::mention(number),
        }),
    ))
}

/// Get a stored image
#[utoipa::path(get, path = "/sessions/{id}/images/{number}", tag = "Sessions",
    params(("id" = String, Path), ("number" = u32, Path)),
    responses((status = 200, description = "The file", content_type = "image/*")))]
async fn get_image(
    service: State,
    Path((id, number)): Path<(SessionId, ImageNumber)>,
) -> Result<impl IntoResponse> {
    let Image { media_type, bytes } = service.image(&id, number)?;
    Ok(([(header::CONTENT_TYPE, media_type)], bytes))
}
