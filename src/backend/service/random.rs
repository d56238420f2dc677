//! New ids and secrets.

pub fn new_id<Id: From<String>>() -> Id {
    uuid::Uuid::new_v4().to_string().into()
}

/// 244 random bits, as hex.
pub fn new_secret() -> String {
    [new_id::<String>(), new_id()].concat().replace('-', "")
}
