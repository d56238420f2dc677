//! The images that prompts name.

use tokio::task::block_in_place;

use super::Transcript;
use crate::model::{
    error::{Code, Result},
    ids::SessionId,
    image::{self, ImageNumber},
    limits, wording,
};

pub struct Image {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

impl Transcript {
    pub fn add_image(&self, session_id: &SessionId, bytes: &[u8]) -> Result<ImageNumber> {
        if image::media_type(bytes).is_none() {
            return Err(Code::InvalidBody.because("That is not a PNG, JPEG, GIF or WebP image."));
        }
        if bytes.len() > limits::IMAGE_BYTES {
            let limit = wording::number(limits::IMAGE_BYTES);
            return Err(
                Code::BodyTooLarge.because(format!("The image is larger than {limit} bytes."))
            );
        }
        let limit = limits::IMAGES_IN_SESSION;
        block_in_place(|| self.storage.database.add_image(session_id, bytes, limit))?.ok_or_else(
            || {
                Code::LimitReached.because(format!(
                    "This session has {limit} images already. Start a new one."
                ))
            },
        )
    }

    pub fn image(&self, session_id: &SessionId, number: ImageNumber) -> Result<Image> {
        let bytes = self
            .storage
            .database
            .image(session_id, number)?
            .unwrap_or_default();
        let media_type = image::media_type(&bytes)
            .ok_or_else(|| Code::NotFound.because("There is no such image."))?;
        Ok(Image { media_type, bytes })
    }

    /// The session's images that a text names, each once, in the text's order.
    pub fn images_in(&self, session_id: &SessionId, text: &str) -> Result<Vec<ImageNumber>> {
        let mut numbers = Vec::new();
        let mut mentions = image::mentions(text).peekable();
        if mentions.peek().is_some() {
            let stored = 1..=self.storage.database.image_count(session_id)?;
            for (_, number) in mentions {
                if stored.contains(&number) && !numbers.contains(&number) {
                    numbers.push(number);
                }
            }
        }
        Ok(numbers)
    }
}
