//! Bytes to text, for a stream whose reads may end in the middle of a character.

pub struct Decoder {
    utf8: encoding_rs::Decoder,
    text: String,
}

impl Default for Decoder {
    fn default() -> Self {
        Self {
            utf8: encoding_rs::UTF_8.new_decoder_without_bom_handling(),
            text: String::new(),
        }
    }
}

impl Decoder {
    /// Empty `bytes` mean the end of the stream.
    pub fn decode(&mut self, bytes: &[u8]) -> &str {
        self.text.clear();
        let mut rest = bytes;
        loop {
            // Enough for valid text. An invalid byte becomes three, and the loop then reserves
            // more.
            self.text.reserve(rest.len() + 4);
            let (result, read, _) =
                self.utf8
                    .decode_to_string(rest, &mut self.text, bytes.is_empty());
            if result == encoding_rs::CoderResult::InputEmpty {
                return &self.text;
            }
            rest = &rest[read..];
        }
    }
}
